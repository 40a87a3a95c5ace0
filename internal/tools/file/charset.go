package file

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	byteOrderMark = "\uFEFF"
	headBytes     = 8 << 10 // how much of a file decides what it is
)

// A charset is how a file stores its text. With no mark the bytes are taken as
// they are, so those of a legacy encoding pass through untouched.
type charset struct {
	encoding.Encoding
	mark string // the bytes of the byte order mark, if any
}

// charsetOf returns the charset of a file that begins with head.
func charsetOf(head []byte) charset {
	for _, c := range []charset{
		{encoding.Nop, byteOrderMark},
		{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
		{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
	} {
		if bytes.HasPrefix(head, []byte(c.mark)) {
			return c
		}
	}
	return charset{Encoding: encoding.Nop}
}

func isBinary(data []byte) bool {
	return charsetOf(data).mark == "" && bytes.IndexByte(data[:min(len(data), headBytes)], 0) >= 0
}

func (c charset) decode(data []byte) (string, error) {
	return c.NewDecoder().String(string(data[len(c.mark):]))
}

func (c charset) encode(text string) ([]byte, error) {
	body, err := c.NewEncoder().String(text)
	return []byte(c.mark + body), err
}
