// Package claudewire writes the requests and reads the replies of the Messages API,
// for Anthropic's own service and for the clouds that serve Claude.
package claudewire

import (
	"context"
	"fmt"
	"net/http"

	"github.com/tidwall/sjson"

	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// Provider is the name that a decoded reply gives as its provider's.
const Provider = "anthropic"

const maxRequestBody = 32 << 20

// Encode returns the body of a streaming request, in room if it fits, and the betas
// that it needs. A serverTool that is not nil is one that the service runs itself.
// What the service would refuse is a [*provider.Error].
func Encode(room []byte, req *provider.Request, optional *wire.Optional, serverTool any) (body []byte, betas []string, err error) {
	body, betas, err = encodeRequest(room, req, optional)
	if err == nil && serverTool != nil {
		body, err = sjson.SetBytes(body, "tools.-1", serverTool)
	}
	switch {
	case err != nil:
		return nil, nil, provider.Classify(provider.Fault{Type: "invalid_request_error", Text: "cannot encode the request: " + err.Error()})
	case len(body) > maxRequestBody:
		text := fmt.Sprintf("the request is %.1f MB, and the service takes %d", float64(len(body))/(1<<20), maxRequestBody>>20)
		return nil, nil, provider.Classify(provider.Fault{Type: "request_too_large", Text: text})
	}
	return body, betas, nil
}

// Decode yields the deltas of res until yield returns false, or says what is wrong
// with it. It calls hangUp to end a read that is not worth waiting for. The reply
// names model if the service names none. The request was encoded with optional.
func Decode(ctx context.Context, hangUp func(), res *http.Response, model string, optional *wire.Optional, yield func(message.Delta) bool) *provider.Fault {
	if !wire.IsStream(res) {
		return responseFault(res, wire.ReadPage(res.Body, hangUp))
	}

	d := newDecoder(model, res.Header, yield)
	d.usage.askedForHour = optional.Sent(ttlField)
	if fault := d.run(ctx, res); fault != nil {
		return fault
	}
	if d.complete {
		wire.Drain(res.Body, hangUp)
	}
	return nil
}
