package textfile

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ByteOrderMark is the character that names a file's encoding.
const ByteOrderMark = "\uFEFF"

// A Charset is how a file stores its text. With no mark the bytes are taken as
// they are, so those of a legacy encoding pass through untouched.
type Charset struct {
	encoding.Encoding
	Mark string // the bytes of the byte order mark, if any
}

// CharsetOf returns the charset of a file that begins with head.
func CharsetOf(head []byte) Charset {
	for _, c := range []Charset{
		{encoding.Nop, ByteOrderMark},
		{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
		{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
	} {
		if bytes.HasPrefix(head, []byte(c.Mark)) {
			return c
		}
	}
	return Charset{Encoding: encoding.Nop}
}

// Decode returns the text of a whole file, without its mark.
func (c Charset) Decode(data []byte) (string, error) {
	return c.NewDecoder().String(string(data[len(c.Mark):]))
}

// Encode is the reverse of [Charset.Decode].
func (c Charset) Encode(text string) ([]byte, error) {
	body, err := c.NewEncoder().String(text)
	return []byte(c.Mark + body), err
}
