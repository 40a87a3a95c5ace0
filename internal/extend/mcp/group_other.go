//go:build !linux && !darwin

package mcp

import "os/exec"

// A group is here only its first process.
type group struct{ cmd *exec.Cmd }

func startGroup(cmd *exec.Cmd) (*group, error) { return &group{cmd}, cmd.Start() }

func (g *group) end() { _ = g.cmd.Process.Kill() }
