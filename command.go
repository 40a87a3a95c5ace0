package skiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/command"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// Commands lists the commands that the conversation knows.
func (s *Session) Commands() []message.Command {
	var commands []message.Command
	for _, c := range s.commands() {
		commands = append(commands, c.Command)
	}
	return commands
}

// FindCommand returns the command that a line calls, if any, and its arguments.
func (s *Session) FindCommand(line string) (c message.Command, arguments string, ok bool) {
	found, arguments, ok := s.commands().Route(message.Content{message.Text(line)})
	return found.Command, arguments, ok
}

// RunCommand answers a [message.InstantCommand] at once, even during a turn.
func (s *Session) RunCommand(ctx context.Context, line string) (string, error) {
	c, arguments, ok := s.commands().Route(message.Content{message.Text(line)})
	if !ok || c.Kind != message.InstantCommand {
		return "", fmt.Errorf("%.40q is no command that can run at once; send it", line)
	}
	cfg := s.currentConfig()
	settings, _ := s.settings(cfg) // they were checked when they were read
	outcome, err := c.Do(ctx, host{s, s.current(), cfg, settings}, arguments)
	if err != nil {
		return "", err
	}
	return outcome.Text, nil
}

// asCommandFailure keeps a command's own errors from passing for the service's.
func asCommandFailure(err error) error {
	if _, fromService := errors.AsType[*provider.Error](err); fromService {
		return err
	}
	return agent.EndAs(message.CommandFailed, err)
}

// A host is a session as a command sees it.
type host struct {
	*Session
	thread   *thread
	config   *config.Config
	settings agent.Settings
}

func (h host) Dir() string                  { return h.opts.Dir }
func (h host) Totals() message.Totals       { return h.thread.Totals() }
func (h host) SetEffort(level string) error { return h.Session.SetEffort(provider.Effort(level)) }

func (h host) Compact(ctx context.Context, focus string) (*message.Compaction, error) {
	return h.thread.agent.Compact(ctx, h.settings, focus)
}

func (h host) Context(ctx context.Context) command.Context {
	model := h.Status().Model
	return command.Context{
		Model: model.Name(), Size: model.Window, Window: h.nextWindow(ctx, h.thread, h.config), Limits: h.settings.Context.Limits(model.Window),
		Warm: h.thread.Facts().Asked.Add(agent.CacheLife).Sub(h.opts.Now()),
	}
}

func (h host) Clear() (previous string, err error) {
	if err := h.switchTo(opening{cleared: true}); err != nil || !h.isStored() {
		return "", err
	}
	// The new conversation must be on disk for --continue to find it.
	return h.thread.Log.ID, h.current().Record(transcript.Note(transcript.TopicCleared, transcript.State{}))
}

func (h host) Fork() (previous string, err error) {
	if !h.isStored() {
		return "", errors.New("there is no stored conversation to copy yet")
	}
	return h.thread.Log.ID, h.switchTo(opening{source: h.thread.Log.Path(), fork: true})
}

func (h host) isStored() bool { return h.thread.Facts().Prefix != nil && !h.opts.Ephemeral }

func (h host) Rules() (rows [][]string) {
	for _, rule := range h.Session.Rules() {
		rows = append(rows, []string{string(rule.Behavior), rule.Text, rule.Source})
	}
	return rows
}

func (h host) Inventory(kind string) (rows [][]string) {
	for _, x := range h.Extensions() {
		if x.Kind == kind {
			note := x.State + " " + x.Note
			if kind != "server" { // whose error ends with the remedy
				note = brief(note)
			}
			if rel, err := filepath.Rel(h.opts.Dir, x.Source); err == nil && filepath.IsLocal(rel) {
				x.Source = rel
			}
			rows = append(rows, []string{x.Name, plain.Line(note), cmp.Or(x.Source, "built in")})
		}
	}
	return rows
}

func (h host) Withholds() bool { return len(h.Setup().Withheld) > 0 }

func brief(text string) string { return plain.Clip(strings.Join(strings.Fields(text), " "), 70) }

func (h host) Describe() (rows [][]string) {
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows, label = append(rows, []string{label, value}), ""
			}
		}
	}
	status, setup := h.Status(), h.Setup()
	add("Version", Version())
	add("Conversation", strings.TrimSpace(status.ID+" "+cmp.Or(status.Name, status.Title)))
	add("Transcript", status.Transcript)
	add("Folders", append([]string{status.Dir}, h.otherDirs(h.config)...)...)
	add("Model", status.Model.Name())
	add("Effort", string(status.Effort))
	add("Key", status.KeySource)
	add("Mode", string(status.Mode))
	if status.Sandboxed {
		add("Sandbox", "on")
	}
	add("Settings", setup.Settings...)
	add("Instructions", setup.Instructions...)
	add("Off until trusted", setup.Withheld...)
	return rows
}
