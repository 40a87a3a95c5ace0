package wire

import (
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	// PageBytes and pageTime are the limits on a response that is not a stream.
	PageBytes = 64 << 10
	pageTime  = 5 * time.Second

	// drainTime is the wait for the end of a body whose reply is complete.
	drainTime = 50 * time.Millisecond
)

// IsStream is lenient because some servers label their events as plain text.
func IsStream(res *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	return res.StatusCode == http.StatusOK && mediaType != "text/html" && mediaType != "application/json"
}

// ReadPage returns what it can of a body that is not a stream, since the status says
// enough without it. It calls cancel to end a read that takes too long.
func ReadPage(body io.Reader, cancel func()) []byte {
	defer time.AfterFunc(pageTime, cancel).Stop()
	page, _ := io.ReadAll(io.LimitReader(body, PageBytes))
	return page
}

// Drain reads a body to its end, without which its connection is not reused. It
// calls cancel if that does not come at once.
func Drain(body io.Reader, cancel func()) {
	defer time.AfterFunc(drainTime, cancel).Stop()
	_, _ = io.Copy(io.Discard, body)
}

// DescribePage names an HTML page for an error, by its title if it has one.
func DescribePage(page []byte) string {
	if title := pageTitle().FindSubmatch(page); title != nil {
		return "a web page titled " + string(title[1])
	}
	return "a web page"
}

var pageTitle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<title[^>]*>([^<]+)<`) })

// DescribeRedirect says why a redirect is an error. It leaves out the target's query,
// which may hold a key.
func DescribeRedirect(res *http.Response) string {
	target, _, _ := strings.Cut(res.Header.Get("Location"), "?")
	return "the server redirects to " + target + ", and a key never follows a redirect"
}
