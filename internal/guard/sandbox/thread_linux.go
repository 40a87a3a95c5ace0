package sandbox

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// A thread is a thread of this process that has given up rights. No other goroutine ever runs on it.
type thread struct{ work chan func() }

// startThread starts a thread, and has it call restrict.
func startThread(restrict func() error) (*thread, error) {
	t := &thread{work: make(chan func())}
	go t.serve(make(chan struct{}))
	if err := t.do(restrict); err != nil {
		t.stop()
		return nil, err
	}
	return t, nil
}

// serve closes locked once it has a thread, which ends when it returns.
func (t *thread) serve(locked chan<- struct{}) {
	runtime.LockOSThread()
	close(locked)
	// The first thread never ends, and /proc shows its limits as those of the process.
	if unix.Gettid() == unix.Getpid() {
		other := make(chan struct{})
		go t.serve(other)
		<-other
		runtime.UnlockOSThread()
		return
	}
	for f := range t.work {
		f()
	}
}

func (t *thread) do(f func() error) error {
	result := make(chan error)
	t.work <- func() { result <- f() }
	return <-result
}

// stop ends a thread, which may be nil. The processes that it started go on.
func (t *thread) stop() {
	if t != nil {
		close(t.work)
	}
}
