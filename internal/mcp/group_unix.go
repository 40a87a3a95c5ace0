//go:build unix

package mcp

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// watchScript reads a process group's id, and ends the group if its input closes
// before a second line comes. However skiff dies, the kernel closes that pipe.
const watchScript = `
read -r group || exit 0
read -r _ && exit 0
kill -s TERM -- "-$group" || exit 0
sleep 1
kill -s KILL -- "-$group"`

// A group is processes that have no terminal and do not outlive this one.
type group struct {
	id      int
	watcher *exec.Cmd
	input   io.WriteCloser
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{watcher: &exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"sh", "-c", watchScript, "skiff-watcher"},
		Dir:         "/",
		Env:         []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	var err error
	if g.input, err = g.watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := g.watcher.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		g.input.Close()
		_ = g.watcher.Wait()
		return nil, err
	}
	g.id = cmd.Process.Pid
	fmt.Fprintln(g.input, g.id)
	return g, nil
}

func (g *group) end() {
	deadline := time.Now().Add(termTime)
	for err := syscall.Kill(-g.id, syscall.SIGTERM); err == nil; err = syscall.Kill(-g.id, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-g.id, syscall.SIGKILL)
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	fmt.Fprintln(g.input)
	g.input.Close()
	_ = g.watcher.Wait()
}
