//go:build !unix

package anthropic

import "os/exec"

func cancelWithChildren(*exec.Cmd) {}
