//go:build linux || darwin

package mcp

import (
	"os/exec"

	"github.com/skiff/skiff/internal/base/proc"
)

// A group is processes that have no terminal and do not outlive this one.
type group struct {
	id      int
	watcher proc.Watcher
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{}
	if err := g.watcher.Start(); err != nil {
		return nil, err
	}
	if err := proc.Start(cmd); err != nil {
		g.watcher.Close()
		return nil, err
	}
	g.id = cmd.Process.Pid
	g.watcher.Add(g.id)
	return g, nil
}

func (g *group) end() {
	proc.Session(g.id).End(termTime)
	g.watcher.Remove(g.id)
	g.watcher.Close()
}
