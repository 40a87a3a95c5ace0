package hook

import (
	"os/exec"
	"sync"

	"github.com/skiff/skiff/internal/proc"
)

// A watch keeps the commands that are running from outliving skiff. They share one
// watcher, which starts with the first.
type watch struct {
	watcher proc.Watcher

	mu      sync.Mutex
	running int
	closed  bool
}

// run runs cmd in a session of its own.
func (w *watch) run(cmd *exec.Cmd, stdin []byte) error {
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	proc.Isolate(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	w.update(func() { w.running++ })
	defer w.update(func() { w.running-- })
	w.watcher.Add(cmd.Process.Pid)
	defer w.watcher.Remove(cmd.Process.Pid)

	// The input comes only now, so that a hook which has read it is being watched.
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feeding.Go(func() {
		_, _ = input.Write(stdin) // it need not read
		input.Close()
	})
	return cmd.Wait()
}

// close ends the watcher as soon as no command needs it. Commands may still run.
func (w *watch) close() { w.update(func() { w.closed = true }) }

func (w *watch) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); w.closed && w.running == 0 {
		w.watcher.Close()
	}
}
