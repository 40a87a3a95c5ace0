package skiff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// A Turn is a point that a conversation can go back to.
type Turn struct {
	ID   string    `json:"id"`   // that of its first input
	Time time.Time `json:"time"` // when it began
	// Input is what the user gave, so that they can give it again.
	Input   message.Input   `json:"input"`
	Changes message.Changes `json:"changes"` // what it did to files
}

// A Rewind says what to put back as it was before a turn.
type Rewind struct {
	Turn         string `json:"turn"`                   // a [Turn.ID]
	Conversation bool   `json:"conversation,omitempty"` // take back that turn and all later ones
	Files        bool   `json:"files,omitempty"`        // undo their changes to files
}

// Turns lists the user's turns, the oldest first.
func (s *Session) Turns(ctx context.Context) (turns []Turn, err error) {
	t := s.current()
	err = t.Log.Each(func(r transcript.Record) bool {
		if input, ok := r.Input(); ok && r.Turn != nil {
			changes, _ := t.checkpoints.Changes(ctx, r.ID) // a preview says why there are none
			turns = append(turns, Turn{ID: r.ID, Time: r.Time, Input: input, Changes: changes})
		}
		return ctx.Err() == nil
	})
	return turns, errors.Join(err, ctx.Err())
}

// PreviewRewind returns what putting the files back to before a turn would do.
func (s *Session) PreviewRewind(ctx context.Context, turn string) (message.Changes, error) {
	t := s.current()
	point, err := t.findTurn(turn)
	if err != nil {
		return message.Changes{}, err
	}
	return t.checkpoints.Preview(ctx, point.since)
}

// Rewind goes back to before a turn, and returns what that did to files. Nothing
// is lost: see [Session.UndoRewind].
func (s *Session) Rewind(ctx context.Context, r Rewind) (changes message.Changes, err error) {
	if !r.Conversation && !r.Files {
		return changes, errors.New("a rewind of neither the conversation nor the files does nothing")
	}
	err = s.betweenTurns(func() error {
		t := s.current()
		point, err := t.findTurn(r.Turn)
		if err != nil {
			return err
		}
		var news string
		switch {
		case !r.Conversation:
			point.before, news = "", fmt.Sprintf("The user put the project's files back as they were before they said %.200q. Read files again before relying on them.", point.prompt)
		case !r.Files:
			if t.hasChanges(ctx, point.since) {
				news = "The user took back some turns, but kept their changes to files. Read files again before relying on them."
			}
			point.since = nil
		}
		changes, err = s.rewind(ctx, t, point, news)
		return err
	})
	return changes, err
}

// UndoRewind takes back the last rewind, if no turn has been taken since.
func (s *Session) UndoRewind(ctx context.Context) (changes message.Changes, err error) {
	err = s.betweenTurns(func() error {
		t := s.current()
		var last transcript.Record
		err := t.Log.All(func(r transcript.Record) bool {
			if r.Turn != nil || r.Rewind != nil {
				last = r
			}
			return true
		})
		if err != nil || last.Rewind == nil {
			return errors.Join(err, errors.New("there is no rewind to undo"))
		}
		point := turnPoint{before: last.Rewind.From}
		if last.Rewind.Files {
			point.since = []string{last.ID}
		}
		changes, err = s.rewind(ctx, t, point, "")
		return err
	})
	return changes, err
}

// rewind logs first, so that a restore that is cut short can still be undone.
func (s *Session) rewind(ctx context.Context, t *thread, point turnPoint, news string) (changes message.Changes, err error) {
	s.haltTeam(t)
	t.rest()
	step := &transcript.Rewind{To: point.before, From: t.Log.Last(), Files: point.since != nil}
	if step.To == "" {
		step.To = step.From
	}
	r := transcript.Note(message.TopicRewind, transcript.State{Rewind: step})
	r.ID = s.opts.NewID()
	if err := errors.Join(t.Record(r), t.FollowBranch()); err != nil {
		return changes, err
	}
	if news != "" {
		err = t.Record(transcript.Attachment(message.TopicRewind, news))
	}
	if err = errors.Join(err, t.Sync()); err == nil && step.Files {
		changes, err = t.checkpoints.Restore(ctx, point.since, r.ID)
	}
	return changes, err
}

// A turnPoint is a turn's place in the log.
type turnPoint struct {
	prompt string
	before string   // the record that it followed
	since  []string // the checkpoints from it on, on any branch: files have only one history
}

func (t *thread) findTurn(id string) (point turnPoint, err error) {
	previous := ""
	err = t.Log.All(func(r transcript.Record) bool {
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

func (t *thread) hasChanges(ctx context.Context, turns []string) bool {
	return slices.ContainsFunc(turns, func(id string) bool {
		changes, _ := t.checkpoints.Changes(ctx, id)
		return len(changes.Files) > 0
	})
}
