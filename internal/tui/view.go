package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/tui/dialog"
	"github.com/skiff/skiff/internal/tui/editor"
	"github.com/skiff/skiff/internal/tui/look"
	"github.com/skiff/skiff/internal/tui/screen"
	"github.com/skiff/skiff/internal/tui/scribe"
	"github.com/skiff/skiff/message"
)

const maxQueuedRows = 3

// frame lays the live area out from the bottom up, so that what the user types
// into always has room, and the output above it takes what is left.
func (a *app) frame(now time.Time) screen.Frame {
	width, height := a.screen.Size()
	width = max(width-1, 1)
	f := screen.Frame{Title: a.title()}
	var cursor *editor.Position

	if d := a.dialog(); d != nil && d.FullScreen() {
		f.Alternate = true
		f.Rows, cursor = d.View(width, height)
	} else {
		below := append([]string{a.footer(width, now)}, first(a.statusLine.rows, height/4)...)
		var middle []string
		middle, cursor = a.controls(width, max(height-len(below)-1, 2))
		above := append(a.activity(width, height-len(middle)-len(below)-1, now), "")
		above = above[min(max(len(above)+len(middle)+len(below)-height, 0), len(above)):]
		f.Rows, f.Y = slices.Concat(above, middle, below), len(above)
	}
	if cursor != nil {
		f.X, f.Y, f.Cursor = cursor.X, f.Y+cursor.Y, true
	}
	return f
}

// dialog returns the one that is on top, or nil.
func (a *app) dialog() dialog.Dialog {
	if a.popup == nil && a.asking != nil {
		return a.asking
	}
	return a.popup
}

// controls draws what takes the keys: a dialog, the editor, or a dialog that waits
// above the editor.
func (a *app) controls(width, height int) (rows []string, _ *editor.Position) {
	d, room := a.dialog(), max(height/2, min(height-1, 8))
	if d != nil && (a.popup != nil || a.editor.Empty()) {
		return d.View(width, height)
	}
	if d != nil {
		room = min(height/3, 5)
		rows, _ = d.View(width, max(height-room-1, 1))
	}
	rows = append(rows, look.Faint.Paint(strings.Repeat("─", width)))
	draft, cursor := a.editor.View(width, room)
	cursor.Y += len(rows)
	if rows = append(rows, draft...); a.help {
		help := helpRows(width)
		if room := height - len(rows); len(help) > room {
			help = append(first(help, room-1), look.Faint.Paint("  … more in a larger window"))
		}
		rows = append(rows, help...)
	}
	return rows, &cursor
}

// activity draws the work in progress, and what waits for it.
func (a *app) activity(width, height int, now time.Time) (rows []string) {
	var standing []string
	if todos := a.status.Todos; a.dialog() == nil && scribe.Done(todos) < len(todos) {
		standing = scribe.OpenTodos(todos, width)
	}
	if a.dialog() == nil {
		standing = append(standing, first(scribe.Team(a.status.Team, width), height/2)...)
	}
	if a.turn != nil || a.busy != "" {
		standing = append(standing, a.queued(width)...)
	}
	switch {
	case a.asking != nil:
	case a.turn != nil:
		standing = append(standing, a.turn.waitLine(now))
	case a.busy != "" && (a.session != nil || len(a.unsent) > 0):
		standing = append(standing, look.Faint.Paint("• "+a.busy))
	}
	if a.asking == nil {
		a.scribe.SetRoom(height - len(standing) - 1)
		rows = a.scribe.Live(now)
	}
	if len(standing) > 0 {
		rows = append(append(rows, ""), standing...)
	}
	return rows
}

func (a *app) queued(width int) (rows []string) {
	const help = "  up edits"
	all := slices.Concat(a.waiting, a.unsent)
	if over := len(all) - maxQueuedRows; over > 0 {
		rows, all = []string{look.Faint.Paint(fmt.Sprintf("        %d more", over))}, all[over:]
	}
	for i, p := range all {
		verb, text := "next", scribe.OneLine(p.draft.Shown)
		if p.later {
			verb = "then"
		}
		if p.draft.Shell {
			text = "! " + text
		}
		row := look.Cut("  "+look.Faint.Paint(verb)+"  "+text, max(width-len(help), 1))
		if i == len(all)-1 {
			row += look.Faint.Paint(help)
		}
		rows = append(rows, row)
	}
	return rows
}

// footer always has room for the mode, the context and the cost, unless a narrow
// window is needed for a remark.
func (a *app) footer(width int, now time.Time) string {
	advice, remark := "? keys", ""
	switch {
	case a.hint.showing(now):
		remark = a.hint.text
	case a.popup == nil && a.asking != nil && !a.editor.Empty():
		return wayToAnswer(width)
	case a.dialog() != nil || a.turn == nil && !a.editor.Empty():
		advice = ""
	case a.turn != nil && !a.editor.Empty():
		advice = "enter steers · tab queues"
	case a.turn != nil && a.turn.phase == running && a.scribe.Running() == "Bash":
		advice = "esc stops · ctrl+b backgrounds"
	case a.turn != nil:
		advice = "esc stops"
	case a.tasks > 0:
		advice = "ctrl+t shows " + scribe.Count(a.tasks, "task")
	}
	if a.session == nil && a.setup.KeyProblem != "" {
		return look.Faint.Paint("no model is set up")
	}
	if a.session == nil {
		return look.Faint.Paint(scribe.Join(modelName(a.status.Model.Name()), advice))
	}
	mode, style := modeName(a.status.Mode)
	model, context := modelName(a.status.Model.Name()), fmt.Sprintf("context %d%%", percent(a.status.Context, a.status.Model.Window))
	cost := scribe.Dollars(a.status.Totals.Cost)
	if remark != "" {
		if lead := style.Paint(mode) + look.Faint.Paint(" · "+scribe.Join(context, cost)+" · "); look.Width(lead+remark) <= width {
			return lead + remark
		}
		return remark
	}
	var rest string
	for _, parts := range [][]string{{model, context, cost, advice}, {model, context, cost}, {context, cost}, {context[len("context "):], cost}} {
		if rest = " · " + scribe.Join(parts...); look.Width(mode+rest) <= width {
			break
		}
	}
	return style.Paint(mode) + look.Faint.Paint(rest)
}

// wayToAnswer says how to be rid of a draft that keeps keys from a dialog.
func wayToAnswer(width int) string {
	way := "to answer: ctrl+s stashes the draft · ctrl+c clears it · enter sends it"
	if look.Width(way) > width {
		way = "to answer: ctrl+s stashes the draft"
	}
	return look.Magenta.Paint(way)
}

func modeName(mode message.Mode) (string, look.Style) {
	switch mode {
	case message.ModeDefault:
		return "ask", look.Faint
	case message.ModeAcceptEdits:
		return "accept edits", look.Green
	case message.ModeBypass:
		return "bypass", look.Red.With(look.Bold)
	case message.ModeDontAsk:
		return "don't ask", look.Magenta
	default:
		return scribe.OneLine(string(mode)), look.Magenta
	}
}

func modelName(id string) string { return scribe.OneLine(strings.TrimPrefix(id, "claude-")) }

// percent rounds up, so that something never reads as nothing.
func percent(part, whole int) int { return (100*part + whole - 1) / max(whole, 1) }

func (a *app) title() string {
	state := "idle"
	switch {
	case a.asking != nil:
		state = "waiting"
	case a.turn != nil:
		state = "working"
	}
	return scribe.Join(state, scribe.OneLine(cmp.Or(a.status.Name, a.status.Title, filepath.Base(a.status.Dir))), "skiff")
}

func helpRows(width int) (rows []string) {
	const column = 33
	for keys := range slices.Chunk(keyHelp(), min(max(width/column, 1), 3)) {
		var row strings.Builder
		for _, key := range keys {
			fmt.Fprintf(&row, "  %-9s %s", key[0], look.Faint.Paint(fmt.Sprintf("%-21s", key[1])))
		}
		rows = append(rows, row.String())
	}
	return rows
}

func first(rows []string, n int) []string { return rows[:min(len(rows), max(n, 0))] }
