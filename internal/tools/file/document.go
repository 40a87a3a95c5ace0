package file

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/base/textfile"
	"github.com/skiff/skiff/tool"
)

// A document is a text file that is open to be changed.
type document struct {
	*handle
	data    []byte
	charset textfile.Charset
	text    string // data decoded, less its mark; it encodes back to the same bytes
	legacy  bool   // neither UTF-8 nor marked, so the encoding is unknown

	editor tool.Editor // set if data is that editor's, and not the disk's
}

func openDocument(call *tool.Call, path string) (*document, error) {
	h, err := open(call, path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	d := &document{handle: h}
	if err := d.load(); err != nil {
		h.Close()
		return nil, err
	}
	return d, nil
}

func (d *document) load() (err error) {
	if d.data, err = d.readAll(); err != nil {
		return err
	}
	if isBinary(d.data) {
		return fmt.Errorf("%s is a binary file. Change it with Bash.", d.path)
	}
	d.charset = textfile.CharsetOf(d.data)
	d.legacy = d.charset.Mark == "" && !utf8.Valid(d.data)
	d.text, err = d.charset.Decode(d.data)
	if again, _ := d.charset.Encode(d.text); err != nil || !bytes.Equal(again, d.data) {
		return fmt.Errorf("%s is damaged UTF-16 or UTF-32, and saving it would lose bytes. Repair it with Bash.", d.path)
	}
	return nil
}

func (d *document) readAll() ([]byte, error) {
	data, err := io.ReadAll(io.NewSectionReader(d, 0, maxWholeBytes+1))
	if len(data) > maxWholeBytes {
		return nil, fmt.Errorf("%s is over %d MB. Change it with Bash.", d.path, maxWholeBytes>>20)
	}
	return data, err
}

// known reports whether the model has seen the file as it is now.
func (d *document) known(call *tool.Call) bool {
	hash, _ := call.Seen(d.real)
	return hash == hashOf(d.data)
}

// accept returns text from the model in the form in which it can join d.text.
func (d *document) accept(text string) (string, error) {
	if d.legacy && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return "", fmt.Errorf("%s is in an encoding other than UTF-8, so only ASCII can be matched or added. "+
			"Leave the other characters alone, or convert the file with iconv if the user agrees.", d.path)
	}
	if d.charset.Mark != "" {
		text = strings.TrimPrefix(text, textfile.ByteOrderMark)
	}
	return text, nil
}
