package claudewire

import (
	"sync"
	"weak"
)

// A spareBuffer keeps one request's buffer for the next, until the collector wants it.
// A [sync.Pool] would keep one for each core.
type spareBuffer struct {
	mu     sync.Mutex
	buffer weak.Pointer[[]byte]
}

func (s *spareBuffer) take() *[]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	buffer := s.buffer.Value()
	if buffer == nil {
		return new([]byte)
	}
	s.buffer = weak.Pointer[[]byte]{}
	return buffer
}

func (s *spareBuffer) put(buffer *[]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffer = weak.Make(buffer)
}
