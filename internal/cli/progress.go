package cli

import (
	"os"

	"golang.org/x/term"
)

// progressWidth returns how to learn the room for a line of progress on standard
// error, or nil if no person would see one there.
func progressWidth(f *flags) func() int {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" || f.debug {
		return nil
	}
	return func() int {
		if !isForeground(os.Stderr) { // the line would overwrite the shell's prompt
			return 0
		}
		width, _, _ := term.GetSize(int(os.Stderr.Fd()))
		if width == 0 { // a terminal need not know its size
			return 80
		}
		return width
	}
}
