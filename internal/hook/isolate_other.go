//go:build !unix

package hook

import "os/exec"

func isolate(*exec.Cmd) {}
