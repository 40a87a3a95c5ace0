package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

// An output writes one JSON value a line, from any goroutine, until it is stopped
// or a write fails.
type output struct {
	ctx  context.Context
	stop context.CancelCauseFunc

	mu      sync.Mutex
	encoder *json.Encoder
}

func newOutput(w io.Writer) *output {
	o := &output{encoder: json.NewEncoder(w)}
	o.encoder.SetEscapeHTML(false)
	o.ctx, o.stop = context.WithCancelCause(context.Background())
	return o
}

// encode waits for a slow reader, but not once the output has been stopped. A write
// cannot be called off, so it is then left behind.
func (o *output) encode(value any) {
	written := make(chan struct{})
	go func() {
		defer close(written)
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.ctx.Err() != nil {
			return
		}
		if err := o.encoder.Encode(value); err != nil {
			o.stop(fmt.Errorf("cannot write the output: %w", err))
		}
	}()
	select {
	case <-written:
	case <-o.ctx.Done():
	}
}
