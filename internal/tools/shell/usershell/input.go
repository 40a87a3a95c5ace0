package usershell

import (
	"os"
	"time"
)

// An emptyInput tells whether it was read, by its time of access. A pipe could tell only by
// giving up a byte, and a start-up file would take that for the user's answer.
type emptyInput struct{ *os.File }

// neverRead is so long ago that a file system which seldom notes an access notes the next.
const neverRead = 1 // in seconds since 1970

func openEmptyInput(tempDir string) (emptyInput, error) {
	file, err := os.CreateTemp(tempDir, "skiff-input-")
	if err != nil {
		return emptyInput{}, err
	}
	defer os.Remove(file.Name())
	if err := os.Chtimes(file.Name(), time.Unix(neverRead, 0), time.Time{}); err != nil {
		file.Close()
		return emptyInput{}, err
	}
	return emptyInput{file}, nil
}
