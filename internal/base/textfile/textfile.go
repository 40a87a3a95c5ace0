// Package textfile reads the small files that people write by hand, however
// their editor saved them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Read returns a file as UTF-8, with no byte order mark and with \n ending its
// lines. It refuses, without waiting, anything but a regular file of text of
// at most limitKB kilobytes. Errors give the cause and the remedy, and leave it
// to the caller to name the file.
func Read(path string, limitKB int) (string, error) {
	// Opening a FIFO would otherwise wait for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", Explain(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", Explain(err)
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("not a regular file; put a text file in its place")
	}
	data, err := io.ReadAll(io.LimitReader(f, int64(limitKB)<<10+1))
	if err != nil {
		return "", Explain(err)
	}
	if len(data) > limitKB<<10 {
		return "", fmt.Errorf("larger than %d KB; shorten it", limitKB)
	}
	text, err := CharsetOf(data).Decode(data)
	if err != nil || strings.Contains(text, "\x00") {
		return "", errors.New("not text; save it as UTF-8")
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

// Explain words an error of the file system as [Read] does.
func Explain(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; make it readable", err)
	}
	return fmt.Errorf("%w; check the path", err)
}

// Missing reports whether err says that there is nothing at a path.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Garbled returns a warning if [Read] had to replace bytes in text, else "".
func Garbled(text string) string {
	before, _, found := strings.Cut(text, "\uFFFD")
	if !found {
		return ""
	}
	return fmt.Sprintf("line %d: a character cannot be read; save the file as UTF-8", 1+strings.Count(before, "\n"))
}
