package sandbox

import (
	"context"
	"errors"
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
	bwrap  string
	mounts []string          // arguments for it
	links  map[string]string // the text of each link on the way to a guarded path
}

// isolation returns the flags that every cell has. It leaves out --die-with-parent
// and --new-session, because the caller ends a command by its session, which has no terminal.
func isolation() []string {
	return []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL"}
}

// findBwrap looks only in the system's folders: in one such as .venv/bin, a
// command could leave a bwrap of its own.
func findBwrap(env environ.Env) (string, error) {
	system := []string{"/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin", "/home/linuxbrew/.linuxbrew/bin"}
	dirs := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(dir string) bool { return !slices.Contains(system, filepath.Clean(dir)) })
	path, err := environ.Env{"PATH=" + strings.Join(dirs, ":")}.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bwrap is in no system folder on PATH; install the package bubblewrap")
	}
	return path, nil
}

func probe(ctx context.Context, env environ.Env) error {
	bwrap, err := findBwrap(env)
	if err != nil {
		return err
	}
	c := &Cell{confinement: confinement{bwrap: bwrap, mounts: []string{"--ro-bind", "/", "/", "--proc", "/proc", "--perms", "0111", "--tmpfs", "/dev"}}}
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

func (c *Cell) build(ctx context.Context, j *janitor) (err error) {
	if c.bwrap, err = findBwrap(c.opts.Env); err != nil {
		return err
	}
	if c.opts.Helper != "" {
		proxyVars(c.vars, proxyAddress)
		c.layout.shown = append(c.layout.shown, fspath.Real(c.opts.Helper))
	}
	j.start(c.opts.Helper, c.scratch)
	empty, err := makeEmptyFiles(c.scratch)
	if err != nil {
		return err
	}
	held := &placeholders{janitor: j, locks: map[string]*os.File{}}
	c.onRelease(held.release)
	c.onRelease(c.restoreLinks)

	zones := c.layout.zones()
	sources := map[string]string{}
	c.links = map[string]string{}
	for _, g := range c.layout.guards {
		route := fspath.Follow(g.path)
		for _, link := range route.Links() {
			if zones.at(link) == writable {
				c.links[link], _ = os.Readlink(link)
			}
		}
		if zones.at(route.Target) != writable {
			continue
		}
		path, err := held.hold(ctx, zones, route.Target, g.kind)
		if err != nil {
			return err
		}
		zones[path] = readable
		sources[path] = empty.cover(path, g.kind)
	}
	c.mount(zones, sources, empty)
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
			add("--perms", "0111", "--tmpfs", path)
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
	args := slices.Concat(isolation(), c.mounts, []string{"--chdir", cmd.Dir})
	command := append([]string{cmd.Path}, cmd.Args[1:]...)
	env := []string{}
	if cmd.Env != nil {
		env = cmd.Environ() // without repeats
	}
	byPath := c.opts.Helper != "" && canLimitSockets()

	if c.opts.Helper == "" {
		for _, entry := range env {
			if name, value, _ := strings.Cut(entry, "="); name != "" {
				args = append(args, "--setenv", name, value)
			}
		}
	} else {
		channel, err := c.awaitListener()
		if err != nil {
			return err
		}
		channelFD := inherit(channel)
		request, err := execRequest{Command: command, Env: env, LimitSockets: byPath, Sockets: c.layout.sockets}.file()
		if err != nil {
			return err
		}
		command = []string{fspath.Real(c.opts.Helper), HelperCommand, "enter", inherit(request), channelFD}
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
	cmd.Path = c.bwrap
	cmd.Env = []string{}
	cmd.Args = append([]string{c.bwrap, "--args", inherit(argsFile), "--"}, command...)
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

// restoreLinks puts back the guarded links that were changed, as no mount can hold one.
// What took a link's place is moved aside.
func (c *Cell) restoreLinks() {
	for link, text := range c.links {
		if now, _ := os.Readlink(link); now == text {
			continue
		}
		aside := link + ".blocked"
		for fspath.Exists(aside) {
			aside += "~"
		}
		_ = os.Rename(link, aside)
		_ = os.Symlink(text, link)
		c.blockLog.found(fmt.Sprintf("a change to the protected link %q, which has been put back.", link))
	}
}
