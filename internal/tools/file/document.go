package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/skiff/skiff/tool"
)

// A document is a text file that is open to be changed.
type document struct {
	*handle
	data    []byte
	charset charset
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
	d.charset = charsetOf(d.data)
	d.legacy = d.charset.mark == "" && !utf8.Valid(d.data)
	d.text, err = d.charset.decode(d.data)
	if again, _ := d.charset.encode(d.text); err != nil || !bytes.Equal(again, d.data) {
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
			"Edit around the other characters, or convert the file with iconv if the user agrees.", d.path)
	}
	if d.charset.mark != "" {
		text = strings.TrimPrefix(text, byteOrderMark)
	}
	return text, nil
}

// save makes text the file's content, and returns the content's hash.
func (d *document) save(ctx context.Context, text string) (hash string, err error) {
	data, err := d.charset.encode(text)
	if err != nil {
		return "", err
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if d.editor != nil {
		return hashOf(data), d.saveBuffer(ctx, string(data))
	}
	if now, err := d.readAll(); err != nil || !bytes.Equal(now, d.data) {
		return "", d.errChanging()
	}
	if !bytes.Equal(data, d.data) {
		err = d.overwrite(data)
	}
	return hashOf(data), err
}

func (d *document) errChanging() error {
	return fmt.Errorf("Something else is changing %s, so nothing was written. Read it and try again.", d.path)
}

// overwrite changes the file in place, which alone keeps its owner, extended
// attributes and hard links. If that fails, it puts the old content back.
func (d *document) overwrite(data []byte) error {
	defer d.restoreMode()
	// Grow first, so that a full disk shows before any old byte is touched.
	shared := min(len(data), len(d.data))
	touched := 0
	_, err := d.writeFrom(shared, data[shared:])
	if err == nil {
		touched, err = d.writeFrom(0, data[:shared])
	}
	if err == nil {
		touched = len(d.data)
		err = errors.Join(d.Truncate(int64(len(data))), d.Sync())
	}
	if err == nil {
		return nil
	}
	_, undoErr := d.writeFrom(0, d.data[:touched])
	if errors.Join(undoErr, d.Truncate(int64(len(d.data)))) != nil {
		return fmt.Errorf("Saving failed (%w), and so did restoring the old content. Tell the user that the file may be damaged.", err)
	}
	return fmt.Errorf("Saving failed (%w). The file is as it was.", err)
}

// writeFrom is WriteAt, except that it counts the bytes of a partial write.
func (d *document) writeFrom(offset int, data []byte) (int, error) {
	if _, err := d.Seek(int64(offset), io.SeekStart); err != nil {
		return 0, err
	}
	return d.Write(data)
}

// restoreMode sets again the bits that a write clears, if the user may.
func (d *document) restoreMode() {
	if mode := d.info.Mode(); mode&(os.ModeSetuid|os.ModeSetgid) != 0 {
		_ = d.Chmod(mode)
	}
}
