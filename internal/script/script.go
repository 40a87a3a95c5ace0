// Package script works out what a shell command would do, without running it.
package script

// IsInert reports whether a command only reads, and leaves the shell as it was.
func IsInert(string) bool { return false }

// Programs returns the words of each simple command, without wrappers.
func Programs(string) (commands [][]string, ok bool) { return nil, false }
