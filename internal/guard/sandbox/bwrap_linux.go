package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
)

type confinement struct {
	basis      basis
	bwrap      string
	nsenter    string
	server     *server             // nil without a helper
	protection *protection         // nil without a supervisor
	mounts     []string            // arguments for bubblewrap
	links      map[string]string   // the text of each link on the way to a guarded path
	locks      map[string]*os.File // on the folders that have its placeholders
}

// namespaceFlags returns the flags that every cell has. It leaves out --die-with-parent
// and --new-session, because the caller ends a command by its session, which has no terminal.
func namespaceFlags() []string {
	return []string{"--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--cap-drop", "ALL"}
}

// findProgram looks only in the system's folders: in one such as .venv/bin, a
// command could leave a program of its own.
func findProgram(env environ.Env, name, pkg string) (string, error) {
	system := []string{"/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin", "/home/linuxbrew/.linuxbrew/bin"}
	dirs := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(dir string) bool { return !slices.Contains(system, filepath.Clean(dir)) })
	path, err := environ.Env{"PATH=" + strings.Join(dirs, ":")}.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is in no system folder on PATH; install the package %s", name, pkg)
	}
	return path, nil
}

func (c *confinement) findPrograms(o *Options) (err error) {
	c.bwrap = o.Settings.BwrapPath
	if !filepath.IsAbs(c.bwrap) {
		c.bwrap, err = findProgram(o.Env, "bwrap", "bubblewrap")
	}
	if err == nil {
		c.nsenter, err = findProgram(o.Env, "nsenter", "util-linux")
	}
	return err
}

func probe(ctx context.Context, o *Options) error {
	c := &Cell{confinement: confinement{mounts: []string{"--ro-bind", "/", "/", "--proc", "/proc", "--perms", "0111", "--tmpfs", "/dev"}}}
	if err := c.findPrograms(o); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", ":")
	var out strings.Builder
	cmd.Dir = "/"
	cmd.Stderr = &out
	if err := c.Start(cmd, (*exec.Cmd).Run); err != nil {
		return fmt.Errorf("bubblewrap does not work (%s); it takes version 0.5 or later and user namespaces, which a container, AppArmor or a sysctl may forbid",
			strings.Join(strings.Fields(err.Error()+" "+out.String()), " "))
	}
	return nil
}

func (c *Cell) build(ctx context.Context, s *Sandbox) error {
	c.basis = newBasis(c.opts, *c.layout, c.caches)
	if err := c.findPrograms(&c.opts); err != nil {
		return err
	}
	if c.opts.Helper != "" {
		if err := c.connect(s.network); err != nil {
			return err
		}
	}
	s.janitor.start(c.opts.Helper, c.scratch)
	empty, err := makeEmptyFiles(c.scratch)
	if err != nil {
		return err
	}
	c.links = map[string]string{}
	c.onRelease(c.restoreLinks)
	var z zones
	sources := map[string]string{}
	if c.server != nil && c.server.supervises && !c.command.ReadOnly {
		z = c.protect()
	} else if z, err = c.usePlaceholders(ctx, &s.janitor, empty, sources); err != nil {
		return err
	}
	if c.command.UsesGit {
		if err := c.ignoreHidden(z, sources); err != nil {
			return err
		}
	}
	if c.protection != nil {
		c.protection.Mounts = z.outsideIn()
	}
	c.mount(z, sources, empty)
	return nil
}

// connect gives the cell the shared localhost, and its proxy a port there.
func (c *Cell) connect(n *Network) error {
	helper := fspath.Real(c.opts.Helper)
	c.layout.shown = append(c.layout.shown, helper)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.server != nil && n.server.hasExited() {
		n.server.close()
		n.server = nil
	}
	if n.server == nil {
		started, err := startServer(c.bwrap, helper)
		if err != nil {
			return err
		}
		n.server = started
	}
	c.server = n.server
	listener, remove, err := c.server.ports.addCell()
	if err != nil {
		return err
	}
	c.onRelease(remove)
	c.proxy.serve(listener)
	proxyVars(c.vars, listener.Addr().String())
	return nil
}

// mount turns zones into arguments. A read-only zone shows its source, if it has one.
func (c *Cell) mount(z zones, sources map[string]string, b emptyFiles) {
	add := func(args ...string) { c.mounts = append(c.mounts, args...) }
	add("--ro-bind", "/", "/")
	// A folder with a mount on it cannot be renamed, even once that mount is
	// covered. Left in view, it would stop files from being moved in and out.
	fixed := z.outsideIn()
	for link := range c.links {
		fixed = append(fixed, link)
	}
	for _, dir := range z.pins(fixed) {
		add("--ro-bind", b.folder, dir)
	}
	if z["/"] == writable {
		add("--bind", "/", "/")
	}
	add("--dev", "/dev", "--proc", "/proc")

	var last []string
	for _, path := range z.outsideIn() {
		switch {
		case path == "/" && z[path] != hidden:
		case z[path] == writable:
			add("--bind", path, path)
		case z[path] == readable && sources[path] != "":
			add("--ro-bind", sources[path], path)
		case z[path] == readable:
			add("--ro-bind", path, path)
		case fspath.IsFolder(path):
			// Git takes a file that it cannot look for to be unchanged, and one that is not there to be deleted.
			perms := "0000"
			if z.holdsOthers(path) {
				perms = "0111"
			}
			add("--perms", perms, "--tmpfs", path)
			last = append(last, "--remount-ro", path)
		default:
			add("--ro-bind", b.unreadable, path)
		}
	}
	add(last...)
}

// wrap gives bwrap and the helper no environment: with LD_PRELOAD in it, an
// earlier command's code would run before the sandbox is in place.
func (c *Cell) wrap(cmd *exec.Cmd) error {
	inherit := func(file *os.File) string {
		c.extraFiles = append(c.extraFiles, file)
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
		return strconv.Itoa(2 + len(cmd.ExtraFiles))
	}
	args := slices.Concat(namespaceFlags(), c.mounts, []string{"--chdir", cmd.Dir})
	command := append([]string{cmd.Path}, cmd.Args[1:]...)
	env := []string{}
	if cmd.Env != nil {
		env = cmd.Environ() // without repeats
	}
	byPath := c.opts.Helper != "" && canLimitSockets()

	if c.server == nil {
		args = append(args, "--unshare-net")
		for _, entry := range env {
			if name, value, _ := strings.Cut(entry, "="); name != "" {
				args = append(args, "--setenv", name, value)
			}
		}
	} else {
		request := execRequest{Command: command, Env: env, LimitSockets: byPath, Sockets: c.layout.sockets}
		if c.protection != nil {
			channel, err := c.server.supervise(*c.protection)
			if err != nil {
				return err
			}
			request.Supervisor = inherit(channel)
		}
		file, err := gobFile(request)
		if err != nil {
			return err
		}
		command = []string{fspath.Real(c.opts.Helper), HelperCommand, "enter", inherit(file)}
	}

	filter, err := seccompFilter(byPath)
	if err != nil {
		return err
	}
	filterFile, err := memoryFile(filter)
	if err != nil {
		return err
	}
	args = append(args, "--seccomp", inherit(filterFile))
	argsFile, err := memoryFile([]byte(strings.Join(args, "\x00") + "\x00"))
	if err != nil {
		return err
	}
	cmd.Env = []string{}
	cmd.Args = append([]string{c.bwrap, "--args", inherit(argsFile), "--"}, command...)
	if c.server != nil {
		namespaces := c.server.proc + "/ns/"
		cmd.Args = append([]string{c.nsenter, "--preserve-credentials", "--user=" + namespaces + "user", "--net=" + namespaces + "net", "--"}, cmd.Args...)
	}
	cmd.Path = cmd.Args[0]
	return nil
}

func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("skiff", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	if _, err := file.WriteAt(content, 0); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
