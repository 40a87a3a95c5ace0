package tui

import (
	"context"
	"sync"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

// maxBatch is how many events are handled between two looks at the keyboard.
const maxBatch = 256

// A feed owns a session, and the goroutine that reads its events.
type feed struct {
	events chan message.Event // closed after the last
	ready  chan struct{}      // says that events may be waiting
	ended  chan struct{}      // closed once there will be no more

	mu      sync.Mutex
	session Session
	closed  bool
}

func newFeed() *feed {
	return &feed{events: make(chan message.Event, maxBatch), ready: make(chan struct{}, 1), ended: make(chan struct{})}
}

// open opens the session, unless the user has left already.
func (f *feed) open(open func() (Session, error)) (_ Session, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, skiff.ErrClosed
	}
	if f.session, err = open(); err == nil {
		go f.read(f.session)
	}
	return f.session, err
}

func (f *feed) read(session Session) {
	defer close(f.ended)
	defer close(f.events)
	for event := range session.Events(context.Background()) {
		f.events <- event
		select {
		case f.ready <- struct{}{}:
		default:
		}
	}
}

// take returns the events that are waiting.
func (f *feed) take() []message.Event {
	batch := make([]message.Event, len(f.events))
	for i := range batch {
		batch[i] = <-f.events
	}
	return batch
}

// close closes the session, and returns the events that were not taken.
func (f *feed) close() (rest []message.Event, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	if f.session == nil {
		return nil, nil
	}
	err = f.session.Close()
	for event := range f.events {
		rest = append(rest, event)
	}
	return rest, err
}
