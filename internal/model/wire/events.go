package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/skiff/skiff/internal/model/transport"
	"github.com/skiff/skiff/provider"
)

// ErrEarlyEnd is the fault of a stream that stops short.
var ErrEarlyEnd = errors.New("the stream ended before the reply did")

// Events reads the server-sent events of one reply.
type Events struct{ decoder ssestream.Decoder }

// NewEvents returns a reader of the events in body.
func NewEvents(body io.Reader) Events {
	return Events{ssestream.NewDecoder(&http.Response{Body: transport.ByLine(io.NopCloser(body))})}
}

// Next returns the name and the data of the next event. The data is valid UTF-8, since
// opaque parts of it go back in later requests. The end of the stream is a fault too:
// a caller stops reading at the reply's last event.
func (e Events) Next(ctx context.Context) (name string, data []byte, fault *provider.Fault) {
	more := e.decoder.Next()
	switch {
	case ctx.Err() != nil:
		return "", nil, &provider.Fault{Err: ctx.Err()}
	case errors.Is(e.decoder.Err(), bufio.ErrTooLong):
		return "", nil, new(Invalid("the answer is not a stream of events: a line of it has no end"))
	case !more:
		return "", nil, &provider.Fault{Err: cmp.Or(e.decoder.Err(), ErrEarlyEnd)}
	}
	event := e.decoder.Event()
	if !utf8.Valid(event.Data) {
		event.Data = bytes.ToValidUTF8(event.Data, []byte(string(utf8.RuneError)))
	}
	return event.Type, event.Data, nil
}
