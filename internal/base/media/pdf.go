package media

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/skiff/skiff/message"
)

// The limits of one PDF. A whole request may hold 32 MB, as base64.
const (
	MaxPDFBytes = 10 << 20
	MaxPDFPages = 100
)

// IsPDF reports whether a file that begins with head claims to be a PDF.
func IsPDF(head []byte) bool {
	head = head[:min(len(head), 1024)]
	return bytes.HasPrefix(bytes.TrimLeft(head, "\uFEFF \t\r\n"), []byte("%PDF-"))
}

// PDF returns data as a document block, if it is a whole, unencrypted PDF of at
// most maxPages pages.
func PDF(data []byte, maxPages int) (message.Block, error) {
	switch {
	case !IsPDF(data):
		return message.Block{}, errors.New("it is not a PDF")
	case len(data) > MaxPDFBytes:
		return message.Block{}, fmt.Errorf("it is over %d MB", MaxPDFBytes>>20)
	case regexp.MustCompile(`/Encrypt\s*(<<|\d+\s+\d+\s+R)`).Match(data):
		return message.Block{}, errors.New("it is encrypted")
	}
	switch pages := countPages(data); {
	case pages == 0 || !bytes.Contains(data, []byte("%%EOF")):
		return message.Block{}, errors.New("it is damaged or cut short")
	case pages > maxPages:
		return message.Block{}, fmt.Errorf("it has over %d pages", maxPages)
	}
	return message.PDF(data), nil
}

// countPages counts page objects, in the open and in compressed object streams.
// A page that was revised in place counts twice, which errs on the safe side.
func countPages(data []byte) int {
	page := regexp.MustCompile(`/Type\s*/Page\b`)
	pages := len(page.FindAllIndex(data, -1))
	budget := int64(4 * MaxPDFBytes) // of inflated bytes
	for budget > 0 {
		var found bool
		_, data, found = bytes.Cut(data, []byte("/ObjStm"))
		if !found {
			break
		}
		_, data, _ = bytes.Cut(data, []byte("stream"))
		stream := bytes.NewReader(bytes.TrimLeft(data, "\r\n"))
		if r, err := zlib.NewReader(stream); err == nil {
			objects, _ := io.ReadAll(io.LimitReader(r, budget)) // count what there is
			budget -= int64(len(objects))
			pages += len(page.FindAllIndex(objects, -1))
		}
		data = data[len(data)-stream.Len():]
	}
	return pages
}
