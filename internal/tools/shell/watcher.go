package shell

import (
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync"
)

// watchScript reads lists of sessions, and ends those on the last one when its
// input closes. Where there is a pkill, it finds a session's other groups.
const watchScript = `
while read -r line; do sessions=$line; done
[ -n "$sessions" ] || exit 0
for s in $sessions; do kill -s TERM -- "-$s"; pkill -TERM -s "$s"; done
sleep 1
for s in $sessions; do kill -s KILL -- "-$s"; pkill -KILL -s "$s"; done`

// A watcher is a small process that ends sessions if this one dies without
// doing so. However that happens, the kernel closes the pipe between the two.
type watcher struct {
	mu       sync.Mutex
	cmd      *exec.Cmd
	input    io.WriteCloser
	sessions []session
}

// start starts the process, unless it runs already.
func (w *watcher) start() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd != nil {
		return nil
	}
	return w.spawn()
}

func (w *watcher) add(s session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions = append(w.sessions, s)
	w.tell()
}

func (w *watcher) remove(s session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.sessions, s); i >= 0 {
		w.sessions = slices.Delete(w.sessions, i, i+1)
		w.tell()
	}
}

func (w *watcher) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reap()
}

// tell sends the list, to a new process if a command has killed the old one.
func (w *watcher) tell() {
	var line []byte
	for _, s := range w.sessions {
		line = append(strconv.AppendInt(line, int64(s), 10), ' ')
	}
	line = append(line, '\n')
	if w.cmd != nil {
		if _, err := w.input.Write(line); err == nil {
			return
		}
	}
	w.reap()
	if w.spawn() == nil { // if not, the next command reports why
		_, _ = w.input.Write(line)
	}
}

func (w *watcher) spawn() error {
	cmd := &exec.Cmd{
		Path: "/bin/sh",
		Args: []string{"sh", "-c", watchScript, "skiff-watcher"},
		Dir:  "/",
		Env:  []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"},
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	// In its own session, it survives a signal to our whole group.
	if err := startSession(cmd); err != nil {
		input.Close()
		return err
	}
	w.cmd, w.input = cmd, input
	return nil
}

func (w *watcher) reap() {
	if w.cmd != nil {
		w.input.Close()
		_ = w.cmd.Wait()
		w.cmd = nil
	}
}
