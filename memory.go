package skiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/fspath"
	"github.com/skiff/skiff/internal/git"
	"github.com/skiff/skiff/internal/memory"
	"github.com/skiff/skiff/internal/skill"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

const (
	prefetchCount = 3 // of memories, and of skills
	prefetchBytes = 4000

	// extractionGrace lets a correction be saved that the user makes just before leaving.
	extractionGrace = 3 * time.Second
)

// A recollection is what a thread's turns hand on to each other about memory.
type recollection struct {
	query   string                   // for the next round to start ranking
	ranked  chan []transcript.Record // what came of that
	unnoted int                      // inputs since the last extraction
	answer  string                   // of the last turn
	hinted  []string
}

// memories returns the repository's set, or the one that the agent file asks for.
func (s *Session) memories(t *thread, cfg *config.Config) memory.Store {
	store := memory.Store{
		ReadOnly: s.opts.Ephemeral, Hides: func(path string) bool { return t.policy.Load().Hides(path) }, Warn: func(text string) { s.warn(text) },
	}
	if s.opts.Bare || cfg.Home == "" || !isOn(cfg.AutoMemoryEnabled) || cfg.Env.Bool("CLAUDE_CODE_DISABLE_AUTO_MEMORY") {
		return store
	}
	switch {
	case s.role != nil && s.role.Memory != "":
		store.Dir, store.Borrowed = agentMemoryDirs(cfg, s.role)
	case s.opts.lineage == nil:
		store.Dir, store.Borrowed = s.memoryDirs(cfg)
	}
	return store
}

func (s *Session) memoryDirs(cfg *config.Config) (own, borrowed string) {
	root := git.MainRoot(cfg.Root)
	if own = (transcript.Store{Home: cfg.Home, Dir: root}).MemoryDir(); cfg.ClaudeDir != "" {
		borrowed = transcript.Store{Home: cfg.ClaudeDir, Dir: root}.MemoryDir()
	}
	for _, layer := range cfg.Layers {
		switch dir, from := cfg.Env.ExpandHome(layer.Settings.AutoMemoryDirectory), filepath.Dir(layer.Path); {
		case dir == "":
		case !filepath.IsAbs(dir):
			s.warn(layer.Name + ": ignoring autoMemoryDirectory; start it with / or ~/")
		case from == cfg.ClaudeDir || filepath.Base(from) == ".claude": // Claude Code saves there
			borrowed = filepath.Clean(dir)
		default:
			own = filepath.Clean(dir)
		}
	}
	return own, borrowed
}

// savesUnasked returns the folder in which the model needs no consent to write notes. An
// untrusted project's text must not reach, through a shared one, the work on others.
func savesUnasked(cfg *config.Config, store memory.Store) string {
	if dir := store.Writable(); dir != "" && (fspath.Within(dir, projectStore(cfg)) || cfg.IsTrusted()) {
		return dir
	}
	return ""
}

// projectStore returns the folder in skiff's home that is this repository's alone.
func projectStore(cfg *config.Config) string {
	return filepath.Dir(transcript.Store{Home: cfg.Home, Dir: git.MainRoot(cfg.Root)}.MemoryDir())
}

// agentMemoryDirs names nothing in an untrusted project, where a link could lead anywhere.
func agentMemoryDirs(cfg *config.Config, role *skill.Agent) (own, borrowed string) {
	name := strings.ReplaceAll(url.QueryEscape(role.Name), ".", "%2E")
	in := func(dir string) string { return filepath.Join(dir, "agent-memory", name) }
	local := in(projectStore(cfg))
	switch claude := filepath.Join(cfg.Root, ".claude"); {
	case role.Memory == "user":
		return in(cfg.Home), in(cmp.Or(cfg.ClaudeDir, cfg.Home))
	case !cfg.IsTrusted():
		return local, ""
	case role.Memory == "project":
		return in(filepath.Join(cfg.Root, ".skiff")), in(claude)
	default:
		return local, filepath.Join(claude, "agent-memory-local", name)
	}
}

// memorySections returns the index as the model first saw it, and what has changed
// since, so that a new memory costs its line and not the whole index again.
func (s *Session) memorySections(t *thread, canWrite bool) []transcript.Section {
	store := s.memories(t, s.currentConfig())
	first := transcript.Section{Name: "memory", Text: asLogged(store.Briefing(min(memory.MaxIndexBytes, s.currentModel().Window/5), canWrite))}
	if first.Text == "" || s.prefixOptions(t).Bare {
		return nil
	}
	if told := t.Facts().Briefing; told != nil {
		if i := slices.IndexFunc(told.Sections, func(section transcript.Section) bool { return section.Name == first.Name }); i >= 0 {
			switch changes := memory.Changes(told.Sections[i].Text, first.Text); {
			case changes == "":
				first = told.Sections[i]
			case len(changes) < len(first.Text)/2:
				return []transcript.Section{told.Sections[i], {Name: "changes to your memory", Text: changes}}
			}
		}
	}
	return []transcript.Section{first}
}

// asksFor reads a switch that is on by default only in the terminal and in a job.
func (s *Session) asksFor(setting *bool) bool {
	top, _ := s.top(nil)
	return isOn(setting) && (setting != nil || top.opts.Touches || top.opts.Remembers)
}

// prefetched returns what the ranking has found by now that is new to the model, and
// starts it for a new prompt.
func (s *Session) prefetched(t *thread) (records []transcript.Record) {
	r := &t.recollection
	select {
	case records = <-r.ranked:
	default:
	}
	if query, ranked := r.query, make(chan []transcript.Record, 1); query != "" {
		r.query, r.ranked = "", ranked
		t.background.Go(func(context.Context) { ranked <- s.relevant(t, query) })
	}
	return slices.DeleteFunc(records, func(found transcript.Record) bool { return s.hasSeen(t, found.Effects.File.Path) })
}

// relevant returns an attachment for each of the few memories and skills that bear on a
// prompt. Each counts as a look at its file, which is how it comes only once.
func (s *Session) relevant(t *thread, prompt string) (records []transcript.Record) {
	attach := func(path, text string) {
		r := transcript.Attachment(message.TopicPrefetch, text)
		r.Effects = &message.Effects{File: &message.FileEffect{Path: fspath.Real(path)}}
		records = append(records, r)
	}
	cfg, model := s.currentConfig(), s.currentModel()
	if s.asksFor(cfg.MemoryPrefetchEnabled) {
		notes := s.memories(t, cfg).Notes()
		matches := memory.Rank(prompt, memory.Docs(notes))
		for _, m := range matches[:min(len(matches), prefetchCount)] {
			note := notes[m.Index]
			text := memory.Clip(cmp.Or(note.Text, note.Description), min(prefetchBytes, model.Window/20))
			attach(note.Path, fmt.Sprintf("A note from an earlier conversation may bear on this, unless it is out of date. From %s:\n%s", note.Path, text))
		}
	}
	skills, matches := s.rankSkills(prompt, func(sk *skill.Skill) bool { return sk.ForModel })
	if len(matches) > 0 && slices.Contains(t.agent.Tools.Names(), "Skill") && !s.withholds(t, model)("Skill") {
		for _, m := range matches[:min(len(matches), prefetchCount)] {
			sk := skills[m.Index]
			attach(sk.Path, fmt.Sprintf("The skill %s may fit this job: %s", sk.Name, sk.Description))
		}
	}
	return records
}

func (s *Session) rankSkills(prompt string, keep func(*skill.Skill) bool) (skills []*skill.Skill, matches []memory.Match) {
	var docs []memory.Doc
	for _, sk := range s.catalog().Skills {
		if keep(sk) {
			skills, docs = append(skills, sk), append(docs, memory.Doc{Title: sk.Name, Body: sk.Description})
		}
	}
	return skills, memory.Rank(prompt, docs)
}

// hasSeen reports whether the model has been given a file, or the skill that is in it.
func (s *Session) hasSeen(t *thread, path string) bool {
	_, seen := t.Seen(path)
	return seen || slices.ContainsFunc(t.Facts().Loaded, func(l message.Loaded) bool {
		sk := s.catalog().Skill(strings.TrimPrefix(strings.TrimPrefix(l.Name, "the skill "), "the command /"))
		return sk != nil && fspath.Real(sk.Path) == path
	})
}

// lookBack does what follows a turn in which the user spoke: in the background in the
// terminal, and otherwise before the turn ends, as there may be no later moment.
func (s *Session) lookBack(ctx context.Context, t *thread, prompt message.Message, result *message.Result) {
	r, cfg := &t.recollection, s.currentConfig()
	s.mu.Lock()
	r.unnoted += len(s.taken)
	s.mu.Unlock()
	if s.opts.lineage != nil || result.Ending != message.Completed {
		return
	}
	if s.asksFor(cfg.TemplateHintEnabled) && prompt.Topic != message.TopicCommand {
		s.hint(t, prompt.Content.Text())
	}
	exchange, unnoted := memory.Exchange{Before: r.answer, After: memory.Clip(result.Text, prefetchBytes/2)}, r.unnoted
	r.answer, r.unnoted = exchange.After, 0
	extract, consolidate := s.asksFor(cfg.MemoryExtractionEnabled), s.asksFor(cfg.MemoryConsolidationEnabled)
	if !extract && !consolidate || s.memories(t, cfg).Writable() == "" || t.agent.OverBudget() {
		return
	}
	said := t.Window().Said(2 * prefetchBytes)
	exchange.User = said[max(0, len(said)-unnoted):]

	work := func(ctx context.Context) {
		if extract && exchange.IsWorthNoting() {
			later, cancel := outlast(ctx, extractionGrace)
			defer cancel()
			revision, err := s.upkeep(t, message.TopicExtraction).Extract(later, exchange)
			s.reportUpkeep(ctx, "memory: ", revision, err)
		}
		if consolidate && ctx.Err() == nil {
			revision, err := s.upkeep(t, message.TopicConsolidation).ConsolidateIfDue(ctx, t.Log.ID)
			s.reportUpkeep(ctx, "memory tidied: ", revision, err)
		}
	}
	if s.opts.Touches {
		t.background.Go(work)
	} else {
		work(ctx)
	}
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

func (s *Session) upkeep(t *thread, topic string) memory.Upkeep {
	cfg := s.currentConfig()
	settings, _ := s.settings(cfg) // they were checked when they were read
	model := t.Learnt(*settings.SmallModel)
	return memory.Upkeep{
		Store: s.memories(t, cfg), Room: min(100_000, model.Window), Env: cfg.Env, Now: s.opts.Now(),
		Ask: func(ctx context.Context, system, text string) (string, error) {
			return t.agent.AsideFor(ctx, topic, min(8000, model.Window/4), model, system, text)
		},
	}
}

func (s *Session) reportUpkeep(ctx context.Context, label string, revision memory.Revision, err error) {
	switch {
	case errors.Is(err, memory.ErrNoAnswer): // small models do that, and it loses nothing that was saved
	case err != nil && ctx.Err() == nil:
		s.warn("memory was not updated: " + err.Error())
	case err == nil && revision.String() != "":
		s.events.PutNow(message.Event{Type: message.NoticeGiven, Text: label + revision.String()})
	}
}

// hint tells the user, once, of a command that does what they have just spelt out.
func (s *Session) hint(t *thread, prompt string) {
	skills, matches := s.rankSkills(prompt, func(sk *skill.Skill) bool { return sk.ForUser })
	if r := &t.recollection; len(matches) > 0 && matches[0].Close {
		if sk := skills[matches[0].Index]; !slices.Contains(r.hinted, sk.Name) {
			r.hinted = append(r.hinted, sk.Name)
			_ = t.Record(transcript.Note(message.TopicHint, transcript.State{})) // the turn reports a broken log
			s.events.PutNow(message.Event{Type: message.NoticeGiven, Text: "that request is close to your saved /" + sk.Name})
		}
	}
}

func (h host) Dream(ctx context.Context) (string, error) {
	upkeep := h.upkeep(h.thread, message.TopicConsolidation)
	if upkeep.Writable() == "" {
		return "", errors.New("no memory is kept here; see autoMemoryEnabled, --bare and --no-session-persistence")
	}
	revision, err := upkeep.Consolidate(ctx)
	return revision.String(), err
}
