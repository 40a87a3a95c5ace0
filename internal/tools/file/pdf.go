package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/media"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const (
	maxPDFPages  = 20 // in one result
	pdfTimeLimit = 30 * time.Second
)

// pdf shows a short PDF whole, and the text of some pages of any other.
func (r *reading) pdf(ctx context.Context) (tool.Result, error) {
	first := 1
	last := maxPDFPages
	intro := ""
	if r.Pages != "" {
		var err error
		if first, last, err = parsePages(r.Pages); err != nil {
			return tool.Result{}, err
		}
	} else {
		data, err := r.readUpTo(media.MaxPDFBytes)
		if err != nil {
			return tool.Result{}, err
		}
		block, err := media.PDF(data, maxPDFPages)
		if err == nil {
			return r.mediaResult("pdf", block, data), nil
		}
		intro = fmt.Sprintf("The PDF cannot be sent whole: %v. ", err)
	}

	// One page more than is shown tells whether the PDF goes on.
	pages, err := r.extractPages(ctx, first, last+1)
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s%w", intro, err)
	}
	text := fmt.Sprintf("[%sThis is its text, without pictures.]", cmp.Or(intro, "A PDF. "))
	for i, page := range pages {
		page = fmt.Sprintf("\n[Page %d]\n%s", first+i, cmp.Or(strings.Trim(printable(page), "\n"), "[No text; it may be a scan.]"))
		if i > 0 && (first+i > last || len(text)+len(page) > r.room) {
			text += fmt.Sprintf("\n[The PDF goes on. Continue with pages %d-%d.]", first+i, first+i+maxPDFPages-1)
			break
		}
		text = shorten(text+page, r.room)
	}
	result := tool.Text(text)
	result.Effects.File = &message.FileEffect{Path: r.file.real}
	result.Response = readResponse[textFile]{"text", textFile{FilePath: r.file.path, Content: text}}
	return result, nil
}

func parsePages(pages string) (first, last int, err error) {
	from, to, isRange := strings.Cut(strings.ReplaceAll(pages, " ", ""), "-")
	if !isRange {
		to = from
	}
	a, errFrom := strconv.ParseUint(from, 10, 30)
	b, errTo := strconv.ParseUint(to, 10, 30)
	if errFrom != nil || errTo != nil || a == 0 || b < a || b-a >= maxPDFPages {
		return 0, 0, fmt.Errorf("pages must be one page or a range of at most %d, such as 3 or 1-%[1]d.", maxPDFPages)
	}
	return int(a), int(b), nil
}

// extractPages returns the text of pages first to last, or of enough of them to
// overfill a result.
func (r *reading) extractPages(ctx context.Context, first, last int) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pdfTimeLimit, errors.New("pdftotext took too long. Ask for fewer pages."))
	defer cancel()
	cmd, err := environ.Env(r.call.Env).Command(ctx, r.call.Dir, "pdftotext",
		"-layout", "-enc", "UTF-8", "-f", strconv.Itoa(first), "-l", strconv.Itoa(last), r.file.real, "-")
	if err != nil {
		return nil, fmt.Errorf("Reading by page needs pdftotext (from poppler), which is not installed. Without it, only a whole PDF of at most %d pages can be read.", maxPDFPages)
	}
	stdout, stderr := &headWriter{room: 2 * r.room}, &headWriter{room: 300}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Run(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("pdftotext failed (%w): %s", err, printable(strings.TrimSpace(stderr.text.String())))
	}
	// A form feed ends each page.
	return strings.Split(strings.TrimSuffix(stdout.text.String(), "\f"), "\f"), nil
}

// A headWriter keeps the start of what is written to it.
type headWriter struct {
	text strings.Builder
	room int
}

func (w *headWriter) Write(p []byte) (int, error) {
	n, _ := w.text.Write(p[:min(len(p), w.room)])
	w.room -= n
	return len(p), nil
}
