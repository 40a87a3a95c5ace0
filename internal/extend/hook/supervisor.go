package hook

import (
	"bytes"
	"io"
	"os/exec"
	"sync"

	"github.com/skiff/skiff/internal/base/proc"
)

// A supervisor keeps the commands that are running from outliving skiff. They share one
// watcher, which starts with the first.
type supervisor struct {
	watcher proc.Watcher

	mu      sync.Mutex
	running int
	closed  bool
}

// A barrier is an empty reader, whose end comes when it is closed.
type barrier chan struct{}

func (b barrier) Read([]byte) (int, error) {
	<-b
	return 0, io.EOF
}

// run runs cmd in a session of its own.
func (w *supervisor) run(cmd *exec.Cmd, stdin []byte) error {
	// The input is held back, so that a hook which has read it is being watched.
	watched := make(barrier)
	cmd.Stdin = io.MultiReader(watched, bytes.NewReader(stdin))
	proc.Isolate(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	w.update(func() { w.running++ })
	defer w.update(func() { w.running-- })
	w.watcher.Add(cmd.Process.Pid)
	defer w.watcher.Remove(cmd.Process.Pid)
	close(watched)
	return cmd.Wait()
}

// close ends the watcher as soon as no command needs it. Commands may still run.
func (w *supervisor) close() { w.update(func() { w.closed = true }) }

func (w *supervisor) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	if w.closed && w.running == 0 {
		w.watcher.Close()
	}
}
