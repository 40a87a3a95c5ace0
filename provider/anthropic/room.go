package anthropic

import (
	"sync"
	"weak"
)

// A spareRoom keeps one request's buffer for the next, until the collector wants it.
// A [sync.Pool] would keep one for each core.
type spareRoom struct {
	mu     sync.Mutex
	buffer weak.Pointer[[]byte]
}

func (r *spareRoom) take() *[]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	buffer := r.buffer.Value()
	if buffer == nil {
		return new([]byte)
	}
	r.buffer = weak.Pointer[[]byte]{}
	return buffer
}

func (r *spareRoom) put(buffer *[]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffer = weak.Make(buffer)
}
