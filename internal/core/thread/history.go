package thread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/skiff/skiff/internal/core/setup"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/guard/checkpoint"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A History takes the checkpoints of a thread's turns, and rewinds to them.
type History struct {
	thread      *Thread
	checkpoints *checkpoint.Store

	// A sub-agent in the background may change files at any time, also between turns.
	mu   sync.RWMutex
	open *checkpoint.Turn // of the running turn, or nil
}

// begin opens the checkpoint of a turn, if checkpoints are on.
func (h *History) begin(id string) {
	r := h.thread.runtime
	cfg := r.Config()
	if r.checkpoints && setup.IsOn(cfg.FileCheckpointingEnabled) && !cfg.Env.Bool("CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING") {
		h.swap(h.checkpoints.Begin(id))
	}
}

// save returns once the files that a call may change are in the open checkpoint.
func (h *History) save(ctx context.Context, a tool.Access) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.open != nil && !slices.Equal(a.Writes, []string{h.thread.Guard.PlanFile()}) {
		h.warn(ctx, h.open.Before(ctx, a.Writes, len(a.Writes) == 0 || a.Command != ""))
	}
}

// end closes the open checkpoint, and returns what the turn changed.
func (h *History) end(ctx context.Context) message.Changes {
	turn := h.swap(nil)
	if turn == nil {
		return message.Changes{}
	}
	changes, err := turn.End(ctx)
	h.warn(ctx, err)
	return changes
}

func (h *History) swap(turn *checkpoint.Turn) *checkpoint.Turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	turn, h.open = h.open, turn
	return turn
}

// warn reports a checkpoint that failed, which does not stop the turn.
func (h *History) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		h.thread.runtime.Events.Warn("this turn's changes to files may not be undoable: " + err.Error())
	}
}

// Changes returns what a turn did to files. If that is unknown, [History.Preview] says why.
func (h *History) Changes(ctx context.Context, turn string) message.Changes {
	changes, _ := h.checkpoints.Changes(ctx, turn)
	return changes
}

// Preview returns what putting the files back to before a turn would do.
func (h *History) Preview(ctx context.Context, turn string) (message.Changes, error) {
	point, err := h.find(turn)
	if err != nil {
		return message.Changes{}, err
	}
	return h.checkpoints.Preview(ctx, point.since)
}

// Rewind puts the conversation, the files or both back to before a turn.
func (h *History) Rewind(ctx context.Context, turn string, conversation, files bool) (message.Changes, error) {
	point, err := h.find(turn)
	if err != nil {
		return message.Changes{}, err
	}
	var news string
	switch {
	case !conversation:
		point.before = ""
		news = fmt.Sprintf("The user put the project's files back as they were before they said %.200q. Read files again before relying on them.", point.prompt)
	case !files:
		if slices.ContainsFunc(point.since, func(id string) bool { return len(h.Changes(ctx, id).Files) > 0 }) {
			news = "The user took back some turns, but kept their changes to files. Read files again before relying on them."
		}
		point.since = nil
	}
	return h.goTo(ctx, point, news)
}

// UndoRewind takes back the last rewind, if no turn has been taken since.
func (h *History) UndoRewind(ctx context.Context) (message.Changes, error) {
	var last transcript.Record
	err := h.thread.Log.All(func(r transcript.Record) bool {
		if r.Turn != nil || r.Rewind != nil {
			last = r
		}
		return true
	})
	if err != nil || last.Rewind == nil {
		return message.Changes{}, errors.Join(err, errors.New("there is no rewind to undo"))
	}
	point := turnPoint{before: last.Rewind.From}
	if last.Rewind.Files {
		point.since = []string{last.ID}
	}
	return h.goTo(ctx, point, "")
}

// goTo logs the rewind first, so that a restore that is cut short can still be undone.
func (h *History) goTo(ctx context.Context, point turnPoint, news string) (changes message.Changes, err error) {
	t := h.thread
	t.haltTeam()
	t.stopSideWork()
	step := &transcript.Rewind{To: point.before, From: t.Log.Last(), Files: point.since != nil}
	if step.To == "" {
		step.To = step.From
	}
	r := transcript.Note(message.TopicRewind, transcript.State{Rewind: step})
	r.ID = t.NewID()
	if err := errors.Join(t.Record(r), t.FollowBranch()); err != nil {
		return changes, err
	}
	if news != "" {
		err = t.Record(transcript.Attachment(message.TopicRewind, news))
	}
	if err = errors.Join(err, t.Sync()); err != nil || !step.Files {
		return changes, err
	}
	return h.checkpoints.Restore(ctx, point.since, r.ID)
}

// A turnPoint is a turn's place in the log.
type turnPoint struct {
	prompt string
	before string   // the record that it followed
	since  []string // the checkpoints from it on, on any branch, as files have only one history
}

func (h *History) find(id string) (point turnPoint, err error) {
	previous := ""
	err = h.thread.Log.All(func(r transcript.Record) bool {
		if r.ID == id && r.Turn != nil {
			point = turnPoint{prompt: r.Content.Text(), before: previous, since: []string{}}
		}
		if point.since != nil && (r.Turn != nil || r.Rewind != nil && r.Rewind.Files) {
			point.since = append(point.since, r.ID)
		}
		previous = r.ID
		return true
	})
	if err == nil && point.since == nil {
		err = fmt.Errorf("no turn of this conversation began with the input %q", id)
	}
	return point, err
}
