package sandbox

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/base/match"
)

const (
	maxFindings = 5
	maxLine     = 1 << 10
)

// A blockLog gathers what a cell has blocked. The proxy tells it of hosts. The
// kernel tells only the command, so the rest is read from the output.
type blockLog struct {
	hidden []string

	mu       sync.Mutex
	line     []byte // the unfinished line of output
	findings []string
	hints    []string // Hints are reported only if the command fails.
}

const (
	aboutWrites = "Commands write only in the working folders and $TMPDIR, and never to protected paths such as git's hooks and most of its config; " +
		"the user can add a folder to sandbox.filesystem.allowWrite."
	aboutNetwork = "Other hosts can be reached only through $HTTPS_PROXY. The sandbox's localhost has the servers that its commands started, " +
		"and none of the user's."
	aboutStaleFiles = "Git went on without it, so such files are as they were and now look changed. " +
		"Do not commit them: `git restore` on them, run outside the sandbox, brings them up to date."
	aboutSockets = "Unix sockets are closed, unless the user lists them in sandbox.network.allowUnixSockets."
)

// Write scans the command's output for signs of what was blocked.
func (c *Cell) Write(p []byte) (int, error) {
	w := &c.blockLog
	w.mu.Lock()
	defer w.mu.Unlock()
	for part := range bytes.Lines(p) {
		w.line = append(w.line, part[:min(len(part), maxLine-len(w.line))]...)
		if part[len(part)-1] == '\n' {
			w.readLine()
		}
	}
	return len(p), nil
}

// Blocked returns a sentence for each thing that the command has been refused.
func (c *Cell) Blocked(failed bool) []string {
	c.review()
	w := &c.blockLog
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readLine()
	if failed && len(w.findings) == 0 {
		return slices.Clone(w.hints)
	}
	return slices.Clone(w.findings)
}

func (w *blockLog) refused(host, why string) { w.found(fmt.Sprintf("the host %.200q: %s.", host, why)) }

func (w *blockLog) found(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	addUnique(&w.findings, text, text)
}

// addUnique adds text to a list, unless one there ends in the same way.
func addUnique(list *[]string, text, ending string) {
	if len(*list) < maxFindings && !slices.ContainsFunc(*list, func(old string) bool { return strings.HasSuffix(old, ending) }) {
		*list = append(*list, text)
	}
}

func (w *blockLog) readLine() {
	raw := bytes.TrimSpace(w.line)
	w.line = w.line[:0]
	line := strings.ToLower(string(raw))
	says := func(phrases ...string) bool { return match.ContainsAny(line, phrases...) }
	quote := func(list *[]string, what, advice string) {
		addUnique(list, fmt.Sprintf("%s, going by %.200q. %s", what, raw, advice), advice)
	}
	switch {
	case says("unable to unlink", "unable to create file") && says("resource busy", "read-only file system"):
		quote(&w.findings, "git from changing a protected file", aboutStaleFiles)
	case says("read-only file system"):
		quote(&w.findings, "a write", aboutWrites)
	case says("permission denied", "operation not permitted"):
		if i := slices.IndexFunc(w.hidden, func(path string) bool { return bytes.Contains(raw, []byte(filepath.Base(path))) }); i >= 0 {
			text := fmt.Sprintf("the path %q, which the user has denied.", w.hidden[i])
			addUnique(&w.findings, text, text)
		} else if says("sock", "unix", "connect", "listen") {
			quote(&w.hints, "a socket", aboutSockets)
		} else {
			quote(&w.hints, "a path or a socket", aboutWrites+" "+aboutSockets)
		}
	case says("resource busy"), says("could not create directory") && says("/.git/"):
		quote(&w.hints, "a change to a protected path", aboutWrites)
	case says("network is unreachable", "could not resolve", "name resolution", "eai_again", "connection refused", "econnrefused", "failed to connect"):
		quote(&w.hints, "a connection", aboutNetwork)
	}
}
