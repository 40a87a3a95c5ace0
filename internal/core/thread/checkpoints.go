package thread

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/core/setup"
	"github.com/skiff/skiff/internal/guard/checkpoint"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/internal/guard/shellscan"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A History takes the checkpoints of a thread's turns, and rewinds to them.
type History struct {
	thread      *Thread
	checkpoints *checkpoint.Store
	background  sync.WaitGroup

	mu sync.Mutex
	// latest is the checkpoint of the last turn that began, or nil if they are off. Work in
	// the background adds to it between turns too.
	latest *checkpoint.Turn
	calls  map[string]*checkpoint.Call // by id, until they or their tasks end
	// For want of a whole checkpoint, acted says that a call of the turn may have changed
	// files, and written has those that it named.
	acted   bool
	written map[string]bool
}

func (h *History) isOn() bool {
	r := h.thread.runtime
	cfg := r.Config()
	return r.checkpoints && setup.IsOn(cfg.FileCheckpointingEnabled) && !cfg.Env.Bool("CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING")
}

// begin opens the checkpoint of a turn.
func (h *History) begin(id string) {
	var turn *checkpoint.Turn
	if h.isOn() {
		turn = h.checkpoints.Begin(id)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = turn
	h.acted = false
	h.written = nil
}

func (h *History) latestTurn() *checkpoint.Turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

// beforeCall returns once the files that the parts of a call may change are safe.
func (h *History) beforeCall(ctx context.Context, id string, parts []tool.Access) {
	h.noteAction(parts)
	turn := h.latestTurn()
	if turn == nil {
		return
	}
	reach := checkpoint.Reach{Counted: true, Unasked: h.thread.runtime.Access.EffectiveMode() == message.ModeAuto}
	for _, part := range parts {
		// The processes of a sandbox end without being waited for.
		reach.Counted = reach.Counted && part.Command != "" && !part.Sandboxed && !part.Attaches
		reach.Unasked = reach.Unasked || part.Sandboxed
		reach.Named = append(reach.Named, part.Writes...)
		switch {
		case part.Command != "":
			footprint := shellscan.FootprintOf(part.Command, cmp.Or(part.Dir, h.thread.runtime.Dir), h.thread.runtime.Config().Env.Home())
			reach.Named = append(reach.Named, h.inProject(footprint.Changes)...)
			reach.Late = append(reach.Late, footprint.Late...)
			reach.Waits = reach.Waits || footprint.Waits
			reach.Anything = reach.Anything || !footprint.Complete || part.Attaches
			reach.Command = true
		case len(part.Writes) == 0:
			reach.Anything = true
			reach.Command = true
		}
	}
	reach.Named = slices.DeleteFunc(reach.Named, h.isPlan)
	if len(reach.Named) == 0 && !reach.Command {
		return
	}
	call, err := turn.Before(ctx, reach)
	h.warn(ctx, err)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.calls == nil {
		h.calls = map[string]*checkpoint.Call{}
	}
	h.calls[id] = call
}

func (h *History) noteAction(parts []tool.Access) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.written == nil {
		h.written = map[string]bool{}
	}
	for _, part := range parts {
		h.acted = h.acted || len(part.Writes) == 0
		for _, path := range slices.DeleteFunc(slices.Clone(part.Writes), h.isPlan) {
			h.acted = true
			h.written[path] = true
		}
	}
}

// changedSoFar returns the files that the running turn is known to have changed, and
// whether it may have changed any.
func (h *History) changedSoFar(ctx context.Context) (files []message.FileChange, changed bool) {
	if turn := h.latestTurn(); turn != nil {
		changes, err := turn.Report(ctx)
		h.warn(ctx, err)
		if len(changes.Files) > 0 || err == nil && len(changes.LeftOut) == 0 {
			return changes.Files, len(changes.Files) > 0
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(h.written)) {
		files = append(files, message.FileChange{Path: fspath.Shorten(path, h.thread.runtime.Dir, "")})
	}
	return files, h.acted
}

// afterCall says that a call has ended.
func (h *History) afterCall(id string) { h.takeCall(id).End() }

// afterTask says that the task which a call became has ended. It does not wait, since
// its caller holds the shell's lock.
func (h *History) afterTask(id string) {
	if call := h.takeCall(id); call != nil {
		h.background.Go(call.End)
	}
}

func (h *History) takeCall(id string) *checkpoint.Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	call := h.calls[id]
	delete(h.calls, id)
	return call
}

func (h *History) isPlan(path string) bool {
	return filepath.Dir(path) == filepath.Dir(h.thread.Guard.PlanFile())
}

// inProject returns those of a command's paths that lie in the project or another working
// folder. What it writes elsewhere, such as a log in /tmp, is no part of the user's work.
func (h *History) inProject(paths []string) []string {
	r := h.thread.runtime
	dirs := append([]string{r.Dir, fspath.Real(r.Config().Root)}, r.Access.OtherDirs()...)
	return slices.DeleteFunc(paths, func(path string) bool {
		dir, _ := filepath.Split(path)
		return !fspath.Within(fspath.Real(path), dirs...) && !fspath.Within(fspath.Real(dir), dirs...)
	})
}

// cannotSave says why a change to some paths could not be undone, or returns "".
func (h *History) cannotSave(paths []string) string {
	return h.checkpoints.CannotSave(h.inProject(paths))
}

// Decide applies the rules and the mode, and has the user asked before what could not be undone.
// One who turned checkpoints off is not.
func (g gate) Decide(c permission.Call) message.Decision {
	if history := g.thread.user.history; history.isOn() {
		c.CannotSave = history.cannotSave
	}
	return g.Guard.Decide(c)
}

// end returns what the turn changed.
func (h *History) end(ctx context.Context) message.Changes {
	turn := h.latestTurn()
	if turn == nil {
		return message.Changes{}
	}
	changes, err := turn.Report(ctx)
	h.warn(ctx, err)
	const century = 36500 // Many more days would overflow a duration.
	days := min(max(h.thread.runtime.Config().CleanupPeriodDays, 0), century)
	maxAge := cmp.Or(time.Duration(days)*24*time.Hour, checkpoint.DefaultAge)
	h.background.Go(func() { h.checkpoints.Tidy(ctx, maxAge) })
	return changes
}

// close copes with a thread that has no history yet.
func (h *History) close() error {
	if h == nil {
		return nil
	}
	for _, call := range h.calls { // Their tasks have passed to another thread.
		call.End()
	}
	h.background.Wait()
	return h.checkpoints.Close()
}

// warn reports a checkpoint that failed, which does not stop the turn.
func (h *History) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		h.thread.runtime.Events.Warn("this turn's changes to files may not be undoable: " + err.Error())
	}
}
