package file_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skiff/skiff/internal/tools/tooltest"
)

func TestAKillInMidSaveLosesNothing(t *testing.T) {
	const limit = 1 << 16
	c := tooltest.New(t)
	if path := os.Getenv("FILE_TO_DIE_ON"); path != "" {
		dieOnWritingPast(t, limit)
		edit(c, path, "old", strings.Repeat("x", 2*limit))
		return
	}
	path := c.Write("f", "old\n")
	saver := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	saver.Env = []string{"FILE_TO_DIE_ON=" + path, "TMPDIR=" + t.TempDir()}
	out, err := saver.CombinedOutput()
	if torn, _ := os.ReadFile(path); len(torn) != limit {
		t.Fatalf("it did not die in mid-save: %v, %s", err, out)
	}
	holds(t, c, ".f.skiff-backup", "old\n")
}

// dieOnWritingPast gives SIGXFSZ, which Go's runtime would ignore, its default action.
func dieOnWritingPast(t *testing.T, size uint64) {
	var byDefault [4]uint64
	if _, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGXFSZ), uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0); errno != 0 {
		t.Fatal(errno)
	}
	must(t, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: size}))
}
