package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

type confinement struct{ profile string }

func probe(ctx context.Context, _ *Options) error {
	cmd := exec.CommandContext(ctx, sandboxExec, "-p", seatbeltProfile(&layout{}, Options{}, 1), "/usr/bin/true")
	cmd.Env = []string{}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("sandbox-exec does not work (%w: %s); run skiff outside any other sandbox", err, strings.Join(strings.Fields(string(out)), " "))
	}
	return nil
}

func (c *Cell) build(ctx context.Context, _ *Sandbox) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c.proxy.serve(listener)
	proxyVars(c.vars, listener.Addr().String())
	c.profile = seatbeltProfile(c.layout, c.opts, listener.Addr().(*net.TCPAddr).Port)
	return nil
}

func (c *Cell) wrap(cmd *exec.Cmd) error {
	profile := c.profile
	// A command may use its own terminal, and never the user's.
	if output, ok := cmd.Stdout.(*os.File); ok && strings.HasPrefix(output.Name(), "/dev/tty") {
		profile += `(allow file-write-data file-ioctl (literal "/dev/tty") (literal "` + output.Name() + `"))`
	}
	underProfile(cmd, profile)
	return nil
}

func underProfile(cmd *exec.Cmd, profile string) {
	cmd.Args = append([]string{sandboxExec, "-p", profile, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = sandboxExec
}
