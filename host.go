package skiff

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/command"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// A host is a session as a command sees it.
type host struct {
	*Session
	thread   *thread
	config   *config.Config
	settings agent.Settings
}

func (h host) Totals() message.Totals       { return h.thread.Totals() }
func (h host) SetEffort(level string) error { return h.Session.SetEffort(provider.Effort(level)) }

func (h host) Compact(ctx context.Context, focus string) (*message.Compaction, error) {
	return h.thread.agent.Compact(ctx, h.settings, focus)
}

func (h host) Context(ctx context.Context) command.Context {
	model := h.Status().Model
	return command.Context{
		Model: model.Name(), Size: model.Window, Window: h.nextWindow(ctx, h.thread, h.config), Limits: h.settings.Context.Limits(model.Window),
		Warm: h.thread.Facts().Asked.Add(agent.CacheLife(model)).Sub(h.opts.Now()),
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
	rules, _ := h.gatherRules(h.config)
	for _, rule := range rules {
		rows = append(rows, []string{string(rule.Behavior), rule.Text, h.shorten(rule.Source)})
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
			rows = append(rows, []string{x.Name, plain.Line(note), cmp.Or(h.shorten(x.Source), "built in")})
		}
	}
	return rows
}

func (h host) shorten(path string) string {
	return fspath.Shorten(path, h.opts.Dir, h.config.Env.Home())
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

func (h host) Dream(ctx context.Context) (string, error) {
	upkeep := h.upkeep(h.thread, message.TopicConsolidation)
	if upkeep.Writable() == "" {
		return "", errors.New("no memory is kept here; see autoMemoryEnabled, --bare and --no-session-persistence")
	}
	revision, err := upkeep.Consolidate(ctx)
	return revision.String(), err
}

func (h host) Abs(path string) string {
	return (&tool.Call{Dir: h.opts.Dir}).Abs(h.config.Env.ExpandHome(path))
}

func (h host) AddDir(path string) error {
	return h.update(message.Update{Type: message.AddDirectories, Directories: []string{path}})
}

func (h host) SaveRule(rule string) error { return h.allow([]string{rule}, true) }

func (h host) Rename(name string) error {
	return h.thread.Record(transcript.Note(transcript.TopicName, transcript.State{Name: name}))
}
