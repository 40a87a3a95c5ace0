package transport

import (
	"bytes"
	"io"
)

// ByLine returns a body whose Read goes on until it has a line's end or a full
// buffer. A [bufio.Scanner] searches the whole of an unfinished line after each
// read, which takes quadratic time when a long one arrives in pieces.
func ByLine(body io.ReadCloser) io.ReadCloser { return lineReader{body} }

type lineReader struct{ io.ReadCloser }

func (r lineReader) Read(p []byte) (n int, err error) {
	for ended := false; !ended && n < len(p) && err == nil; {
		var more int
		more, err = r.ReadCloser.Read(p[n:])
		ended = bytes.IndexByte(p[n:n+more], '\n') >= 0
		n += more
	}
	return n, err
}
