package anthropic

import (
	"context"
	"net/http"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// Encode returns the body of a streaming request that needs no beta, for a
// provider that reaches the Messages API by another road. An error is a
// [*provider.Error].
func Encode(req *provider.Request) ([]byte, error) {
	plain := *req
	plain.TaskBudget = 0
	body, _, err := encodeChecked(nil, &plain, nil)
	return body, err
}

// Decode yields the deltas of a response until yield returns false, or says what
// is wrong with it. It closes the body, perhaps during a read. The reply names
// model if the service names none.
func Decode(ctx context.Context, res *http.Response, model string, yield func(message.Delta) bool) *provider.Fault {
	body := res.Body
	defer body.Close()
	return readReply(ctx, func() { _ = body.Close() }, res, model, yield)
}
