package sandbox

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/skiff/skiff/internal/base/fspath"
)

// An isolator starts commands from a restricted thread, whose limits they inherit. Mounts are exact,
// but take a privilege. A user namespace would give that, but many systems forbid one, and in it
// ssh refuses root's configuration. So other users get Landlock.
type isolator struct {
	usesMounts bool

	mu sync.Mutex
	// Under Landlock, commands share a thread so that lsof in one sees the ports of another.
	shared  *thread
	granted map[string]os.FileInfo // the folders in which the shared thread may write
}

func (i *Isolation) chooseMethod() error {
	nothing := func() error { return nil }
	i.usesMounts = i.onMountedThread(nothing) == nil
	if i.usesMounts {
		return nil
	}
	return i.onSharedThread(nothing)
}

// Start passes cmd to start in a way that isolates it.
func (i *Isolation) Start(cmd *exec.Cmd, start func(*exec.Cmd) error) error {
	on := i.onSharedThread
	if i.usesMounts {
		on = i.onMountedThread
	}
	return on(func() error { return start(cmd) })
}

// onMountedThread runs f under new mounts. Git replaces the index, which ends an older mount on it.
func (i *Isolation) onMountedThread(f func() error) error {
	z := i.zones()
	t, err := startThread(func() error { return mountZones(z) })
	if err != nil {
		return fmt.Errorf("mount the checkout read-only: %w", err)
	}
	defer t.stop()
	return t.do(f)
}

// mountZones gives this thread mounts of its own, which still follow the system's.
func mountZones(z zones) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	// All are copied before any is mounted, so that a writable one keeps the flags that it had.
	paths := z.outsideIn()[1:]
	trees := map[string]int{}
	for _, path := range paths {
		tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			return err
		}
		defer unix.Close(tree)
		trees[path] = tree
	}
	for _, path := range paths {
		if z[path] == readable {
			if err := unix.MountSetattr(trees[path], "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
				return err
			}
		}
		if err := unix.MoveMount(trees[path], "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return err
		}
	}
	return nil
}

// onSharedThread runs f under Landlock. A rule holds for one inode, so a new folder takes a new thread.
func (i *Isolation) onSharedThread(f func() error) error {
	z := i.zones()
	parents := z.parents()
	if _, err := i.tempDir(parents); err != nil { // It must exist to be granted.
		return err
	}
	if at := slices.IndexFunc(parents, isGitDir); at >= 0 {
		return fmt.Errorf("it lies in %s, where git must write", parents[at])
	}
	if env := i.box.options().Env; slices.Contains(parents, fspath.Real(env.Home())) {
		makeToolFolders(env)
	}
	folders := statAll(z.grants())
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.shared == nil || !i.grantsAll(folders) {
		t, err := startThread(func() error { return limitWrites(slices.Collect(maps.Keys(folders))) })
		if err != nil {
			return fmt.Errorf("set up Landlock, which takes Linux 5.19: %w", err)
		}
		i.shared.stop()
		i.shared = t
		i.granted = folders
	}
	return i.shared.do(f)
}

func (i *isolator) grantsAll(folders map[string]os.FileInfo) bool {
	for path, info := range folders {
		if !os.SameFile(info, i.granted[path]) {
			return false
		}
	}
	return true
}

func statAll(paths []string) map[string]os.FileInfo {
	infos := map[string]os.FileInfo{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			infos[path] = info
		}
	}
	return infos
}

// parents returns the writable folders that hold a read-only one.
func (z zones) parents() (dirs []string) {
	for _, path := range z.outsideIn() {
		if z[path] != readable || !fspath.IsFolder(path) {
			continue
		}
		for dir := range fspath.Upward(filepath.Dir(path)) {
			if z.at(dir) == writable && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// grants returns the whole trees that are writable. Landlock can only allow, and a rule holds for
// all below it, so a parent of a read-only folder gets none, and each of its other folders gets one.
func (z zones) grants() []string {
	parents := z.parents()
	dirs := z.outsideIn()
	for _, parent := range parents {
		entries, _ := os.ReadDir(parent) // What cannot be listed stays read-only.
		for _, entry := range entries {
			if entry.IsDir() {
				dirs = append(dirs, filepath.Join(parent, entry.Name()))
			}
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return z.at(dir) != writable || slices.Contains(parents, dir) })
}

// symptoms returns what a program prints when it is refused, and what else is refused than is meant.
func (i *isolator) symptoms() (signs []string, sideEffects string) {
	if i.usesMounts {
		return []string{"read-only file system", "resource busy", "index file"}, ""
	}
	return []string{"permission denied", "operation not permitted", "no new privileges"},
		"Nor can they mount, use sudo or another setuid program, or change what lies directly in a folder above the checkout."
}

func (i *isolator) close() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.shared.stop()
	i.shared = nil
}
