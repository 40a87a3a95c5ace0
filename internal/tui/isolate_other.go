//go:build !unix

package tui

import "os/exec"

func isolate(*exec.Cmd) {}
