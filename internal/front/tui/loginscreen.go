package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/login"
	"github.com/skiff/skiff/internal/front/tui/dialog"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

// A loginScreen is the [login.User] at this terminal. The login runs on a goroutine of its
// own, and hands the app steps. A popup has the keyboard throughout, so that no
// part of a key can reach the editor and its history.
type loginScreen struct {
	app     *app
	cancel  context.CancelFunc
	steps   chan step
	answers chan tea.Msg // holds the result of the one open question
}

// runLogin does work with the screen as its user, and then the step that it returns.
func (a *app) runLogin(work func(context.Context, login.User) step) {
	ctx, cancel := context.WithCancel(a.ctx)
	s := &loginScreen{app: a, cancel: cancel, steps: make(chan step), answers: make(chan tea.Msg, 1)}
	a.login = s
	a.show(dialog.Wait(loginWait))
	s.awaitStep()
	a.async(func() step {
		defer close(s.steps)
		defer cancel()
		then := work(ctx, s)
		s.do(func() {
			a.login = nil
			a.typeahead = nil // they may be the rest of a paste
			a.closePopup(then)
		})
		return nil
	})
}

const loginWait = "Waiting"

// awaitStep takes the steps one at a time, which keeps their order.
func (s *loginScreen) awaitStep() {
	s.app.async(func() step {
		next, ok := <-s.steps
		if !ok {
			return nil
		}
		return func() {
			next()
			s.awaitStep()
		}
	})
}

func (s *loginScreen) do(next step) {
	select {
	case s.steps <- next:
	case <-s.app.ctx.Done():
	}
}

// handleResult takes the result of one of the login's popups, and reports whether msg is one.
func (s *loginScreen) handleResult(msg tea.Msg) bool {
	switch msg.(type) {
	case dialog.Chosen, dialog.Entered:
		s.answers <- msg
		s.show(dialog.Wait(loginWait))
	case dialog.Closed:
		s.cancel()
	default:
		return false
	}
	return true
}

// show opens a popup and gives it the keys that were typed ahead.
func (s *loginScreen) show(d dialog.Dialog) {
	typeahead := s.app.typeahead
	s.app.show(d)
	for _, msg := range typeahead {
		s.app.input(msg)
	}
}

func (s *loginScreen) ask(ctx context.Context, d dialog.Dialog) (tea.Msg, error) {
	s.do(func() { s.show(d) })
	select {
	case answer := <-s.answers:
		return answer, nil
	case <-ctx.Done():
		return nil, login.ErrCancelled
	}
}

func (s *loginScreen) Say(text string) {
	s.do(func() { s.app.printer.Note(text) })
}

func (s *loginScreen) Visit(address string) {
	s.do(func() { s.app.printer.Lines(styled.Address(address)) })
}

func (s *loginScreen) Choose(ctx context.Context, question string, options []login.Option) (int, error) {
	items := make([]dialog.Item, len(options))
	for i, option := range options {
		items[i] = dialog.Item{Label: option.Label, Details: []string{option.Detail}}
	}
	answer, err := s.ask(ctx, dialog.Choose(question, items))
	chosen, _ := answer.(dialog.Chosen)
	return chosen.Index, err
}

func (s *loginScreen) Secret(ctx context.Context, prompt string) (string, error) {
	answer, err := s.ask(ctx, dialog.Secret(prompt))
	entered, _ := answer.(dialog.Entered)
	return entered.Text, err
}
