package scribe

import (
	"fmt"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/front/tui/diff"
	"github.com/skiff/skiff/internal/front/tui/look"
	"github.com/skiff/skiff/message"
)

const maxNamed = 8

// Stopped reports whether the user ended a turn.
func Stopped(r *message.Result) bool {
	return r.Ending == message.AbortedStreaming || r.Ending == message.AbortedTools
}

// Receipt ends a turn: with a command's answer, or else with what the turn came to.
func (s *Scribe) Receipt(in *message.Input, r *message.Result) {
	s.Settle()
	verdict, shell := "done", in != nil && in.Shell
	switch {
	case Stopped(r):
		verdict = "stopped"
	case r.Ending == message.HookStopped && r.Failure != nil: // the user's own set-up at work, and no fault
		verdict = "stopped"
		s.add(notes, s.wrap(look.Magenta, "", r.Failure.Text)...)
	case r.Ending == message.Crashed && r.Failure != nil:
		verdict = "crashed"
		s.Warn(r.Failure.Text)
	case shell && r.Text != "": // its output says how it went
	case r.Failure != nil:
		verdict = "failed"
		s.Warn(r.Failure.Text)
	case r.Rounds == 0 && !s.compacted: // or it would be said twice
		s.Text(r.Text)
	}
	s.compacted = false
	s.nameShellChanges(r.Changes)
	switch {
	case shell:
		s.Note(Changed(r.Changes))
	case r.Rounds > 0 || Stopped(r):
		s.spent = Join(Changed(r.Changes), Dollars(r.Cost))
		if r.Duration >= time.Second {
			verdict += " " + Duration(r.Duration)
		}
		s.Note(Join(verdict, s.spent))
	}
}

// nameShellChanges lists the files that changed with no diff on the screen.
func (s *Scribe) nameShellChanges(changes message.Changes) {
	var names []string
	for _, file := range changes.Files {
		if file.ByShell {
			names = append(names, OneLine(file.Path))
		}
	}
	if over := len(names) - maxNamed; over > 0 {
		names = append(names[:maxNamed], fmt.Sprint("and ", over, " more"))
	}
	if len(names) > 0 {
		s.Note("changed by shell: " + strings.Join(names, ", "))
	}
}

// Diff shows the whole of some changes, file by file.
func Diff(changes message.Changes, width int) (rows []string) {
	for _, file := range changes.Files {
		title := look.Bold.Paint(OneLine(file.Path)) + "  " + Lines(file.Added, file.Removed)
		switch {
		case file.Created:
			title += look.Faint.Paint("  new")
		case file.Deleted:
			title += look.Faint.Paint("  deleted")
		}
		rows = append(append(append(rows, title), diff.Render(diff.ParseUnified(file.Diff), width, 0)...), "")
	}
	for _, reason := range changes.LeftOut {
		rows = append(rows, look.Faint.Paint("left out: "+OneLine(reason)))
	}
	return rows
}

// Parting writes a last remark, unless it would only repeat the last receipt. Its
// last part is never broken, so that a command there can be copied.
func (s *Scribe) Parting(text string) {
	text = OneLine(text)
	if _, rest, _ := strings.Cut(text, dot); text == "" || rest != "" && rest == s.spent {
		return
	}
	if at := strings.LastIndex(text, dot); at >= 0 && look.Width(text) > s.width {
		s.start(notes, look.Faint.Paint(text[:at]), look.Faint.Paint(text[at+len(dot):]))
		return
	}
	s.start(notes, look.Faint.Paint(text))
}

// Marker writes a line that shows where the conversation took another way.
func (s *Scribe) Marker(text string) { s.start(notes, s.wrap(look.Magenta, "", "── "+text)...) }
