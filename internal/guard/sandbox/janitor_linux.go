package sandbox

import (
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/proc"
)

// gracePeriod is how long commands may outlive a skiff that was killed.
const gracePeriod = 2 * time.Second

// A janitor knows where placeholders may be. It tells a helper process too,
// which clears up if this one dies: the kernel then closes the pipe between them.
type janitor struct {
	mu    sync.Mutex
	paths map[string]bool
	cmd   *exec.Cmd
	pipe  *os.File
}

// start starts the helper process if it can. Without it, a later skiff removes the placeholders.
func (j *janitor) start(helper, scratch string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cmd != nil || helper == "" {
		return
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return
	}
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: helper, Args: []string{helper, HelperCommand, "janitor", scratch, "3"},
		Dir: "/", Env: []string{}, ExtraFiles: []*os.File{theirs},
	}
	if proc.Start(cmd) != nil {
		ours.Close()
		return
	}
	j.cmd, j.pipe = cmd, ours
}

func (j *janitor) track(path string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.paths == nil {
		j.paths = map[string]bool{}
	}
	if !j.paths[path] && j.pipe != nil {
		_, _ = j.pipe.WriteString(path + "\x00")
	}
	j.paths[path] = true
}

// sweep runs one at a time, or two would each find the other's lock and give up.
func (j *janitor) sweep() {
	j.mu.Lock()
	defer j.mu.Unlock()
	sweep(slices.Collect(maps.Keys(j.paths)))
}

func (j *janitor) close() {
	j.sweep()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cmd != nil {
		_ = j.cmd.Process.Kill()
		_ = j.cmd.Wait()
		j.pipe.Close()
		j.cmd, j.pipe = nil, nil
	}
}

// runJanitor is the helper process.
func runJanitor(scratch string, pipe *os.File) error {
	list, err := io.ReadAll(pipe)
	if err != nil {
		return err
	}
	time.Sleep(gracePeriod)
	sweep(strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 }))
	removeTree(scratch)
	return nil
}
