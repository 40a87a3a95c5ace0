package tui

import (
	"slices"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/front"
	"github.com/skiff/skiff/internal/front/tui/render"
	"github.com/skiff/skiff/message"
)

// gatherFor lets the deltas of a fast stream share a frame.
const gatherFor = 8 * time.Millisecond

// awaitEvents needs no context, since every exit closes the feed.
func (a *app) awaitEvents() {
	a.async(func() step {
		if _, open := <-a.feed.ready; open {
			time.Sleep(gatherFor)
			return a.takeEvents
		}
		return func() { // only a job's events end while the app runs
			a.printer.Warn("no longer attached: the job has ended, or this terminal fell too far behind")
			a.quit(nil)
		}
	})
}

func (a *app) takeEvents() {
	now := a.opts.Now()
	stale := false
	for _, e := range a.feed.take() {
		a.handleEvent(e, now)
		a.observeForIDE(e)
		stale = stale || e.Type != message.ReplyStreamed && e.Type != message.CallProgressed
	}
	if stale {
		a.refresh()
	}
	a.sendUnsent()
	a.awaitEvents()
}

func (a *app) handleEvent(e message.Event, now time.Time) {
	if e.Type == message.TurnStarted {
		a.turn = newTurn(e.Input, now)
		a.editor.SetGhost("")
	}
	if a.turn != nil {
		a.turn.observe(e, now)
	}
	switch in := newInput(e, a.turn); {
	case in != nil:
		a.echo(*in, now)
	case e.Type == message.TurnEnded:
		a.endTurn(e.Result)
	case e.Type == message.CallProgressed && e.Progress.Terminal:
		a.lendTerminal(e.Progress.CallID)
	case e.Type == message.QuestionAsked:
		a.questions = append(a.questions, *e.Question)
		a.askNext()
	case e.Type == message.QuestionClosed:
		a.closeQuestion(e.Question.ID)
		a.printer.StartNextCall(now)
	case e.Type == message.PromptSuggested: // it may come before the end of its turn
		a.editor.SetGhost(e.Text)
	case e.Type == message.TerminalNotified:
		if a.line == nil { // It could land inside one of the line's escape sequences.
			a.screen.Pass(e.Text)
		}
	case e.Type == message.ConversationChanged:
		a.statusLine.usage = nil
		a.canUndo = false
	case e.Type == message.WarningReported && a.repeatsTrustDialog(e.Warning):
	default:
		printEvent(a.printer, e, now)
	}
	if e.Type == message.MessageAdded {
		a.stats.stored = true
		if a.turn == nil && e.Message.Reply != nil { // No turn's result will count it.
			a.stats.cost = a.stats.cost.Add(e.Message.Reply.Cost)
		}
		if e.Message.Kind == message.Assistant && e.Message.Reply != nil {
			a.statusLine.usage = &e.Message.Reply.Usage
		}
	}
}

// repeatsTrustDialog reports whether a warning names set-up that the user has just
// chosen to leave off.
func (a *app) repeatsTrustDialog(warning string) bool {
	return a.opts.needsTrust(a.setup) && match.ContainsAny(warning, a.setup.Withheld...)
}

// newInput returns the user's input, if e is the first event that carries it.
func newInput(e message.Event, t *turn) *message.Input {
	if e.Type == message.TurnStarted {
		return e.Input
	}
	if e.Type == message.MessageAdded {
		if in, ok := e.Message.Input(); ok && (t == nil || t.input == nil || t.input.ID != in.ID) {
			return &in
		}
	}
	return nil
}

// printEvent prints an event that changes no other state.
func printEvent(s *render.Printer, e message.Event, now time.Time) {
	switch e.Type {
	case message.ReplyStreamed:
		s.Delta(e.Delta, e.Label)
	case message.ReplyWithdrawn:
		s.Withdraw()
	case message.MessageAdded:
		s.Message(*e.Message, now)
	case message.CallProgressed:
		s.Progress(e.Progress, now)
	case message.SubagentSpoke:
		s.TrackSubagentCalls(e.Parent, e.Message)
	case message.CallsSummarized:
		s.Summary(e.Text)
	case message.NoticeGiven:
		s.Note(e.Text)
	case message.WarningReported:
		s.Warn(e.Warning)
	default:
	}
}

// echo prints an input that a turn has taken, with long pastes as they were shown.
func (a *app) echo(in message.Input, now time.Time) {
	var images []string
	if i := slices.IndexFunc(a.waiting, func(p pending) bool { return p.id == in.ID }); i >= 0 {
		sent := a.waiting[i]
		images = sent.draft.ImagePaths
		a.waiting = slices.Delete(a.waiting, i, i+1)
		in.Content = message.Content{message.Text(sent.draft.Shown)}
		if a.turn != nil && a.turn.input != nil && a.turn.input.ID == in.ID {
			a.turn.draft = &sent.draft
			a.turn.interrupted = sent.stopped
		}
	}
	a.printer.Input(in, now)
	for _, path := range images {
		if path != "" {
			a.printer.Attached(fspath.Shorten(path, a.status.Dir, a.opts.Env.Home()))
		}
	}
}

func (a *app) endTurn(result *message.Result) {
	t := a.turn
	a.turn = nil
	if t == nil {
		t = &turn{}
	}
	a.stats.add(result)
	a.notePause(result)
	a.canUndo = a.canUndo && (a.rewoundFiles || !t.logged)
	if t.interrupted && front.Stopped(result) && !t.answered && t.draft != nil && !t.draft.Shell && !a.opts.Once {
		a.canUndo = a.canUndo && !t.logged // Taking the prompt back is a rewind too.
		a.restorePrompt(t)
	} else {
		a.printer.EndTurn(t.input, result)
	}
	switch {
	case a.opts.Once:
		a.quit(nil)
	case result.Failure != nil:
		a.notify(result.Failure.Text)
	case !a.working():
		a.notify("done")
	}
}

// restorePrompt returns a prompt that got no answer to the editor, as if never sent.
func (a *app) restorePrompt(t *turn) {
	a.printer.Flush()
	a.printer.Note("stopped · the prompt is back in the editor")
	a.editor.Restore(*t.draft)
	if !t.logged {
		return
	}
	a.asyncBusy("taking the prompt back", func() step {
		_, err := a.session.Rewind(a.ctx, skiff.Rewind{Turn: t.input.ID, Conversation: true})
		return func() {
			a.failed(err)
			a.refresh()
		}
	})
}

func (a *app) notify(text string) {
	if a.blurred && a.line == nil { // It could land inside one of the line's escape sequences.
		a.screen.Notify(text)
	}
}
