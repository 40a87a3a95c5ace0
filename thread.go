package skiff

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/checkpoint"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/conversation"
	"github.com/skiff/skiff/internal/hook"
	"github.com/skiff/skiff/internal/permission"
	"github.com/skiff/skiff/internal/sandbox"
	"github.com/skiff/skiff/internal/subagent"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// A thread is a transcript, and all that lives and ends with it.
type thread struct {
	*conversation.Conversation
	agent *agent.Agent
	shell *shell.Shell
	team  *subagent.Team
	hooks *hook.Runner

	origin  string                 // how it came about, for hooks
	started bool                   // hooks have heard of that
	turnID  atomic.Pointer[string] // of the latest turn

	policy   atomic.Pointer[permission.Policy]
	sandbox  *sandbox.Sandbox
	confined atomic.Bool // the sandbox is in use
	planFile string

	checkpoints *checkpoint.Store
	checkpoint  openCheckpoint
	background  crew
	entitled    bool // a title has been asked for

	agentDir    string // for its sub-agents' transcripts
	outputDir   string
	stored      string  // the transcript beside which lie the output files that it names
	spentBefore float64 // dollars, when it was opened

	mu sync.Mutex
	// deferred waits for the first turn, so that a mere look leaves the log as it was.
	deferred []transcript.Record
	notices  []transcript.Record // for the model's next round
}

// An opening says which transcript a thread has: the one at source, a copy of it,
// or else a new one.
type opening struct {
	source  string
	fork    bool
	id      string // for a new one or a copy; empty means any
	cleared bool
}

func (o opening) origin() string {
	switch {
	case o.cleared:
		return "clear"
	case o.fork:
		return "fork"
	case o.source != "":
		return "resume"
	}
	return "startup"
}

// findStored returns the latest transcript or the one with an id or name. If it is
// asked for neither, it returns "".
func (s *Session) findStored(cfg *config.Config, idOrName string, latest bool) (string, error) {
	store := transcript.Store{Home: cfg.Home, Dir: s.opts.Dir}
	name := idOrName
	switch {
	case cfg.Home == "" && (!s.opts.Ephemeral || latest || name != ""):
		return "", errors.New("there is no folder for transcripts; set HOME or SKIFF_HOME, or use --no-session-persistence")
	case latest:
		if path, ok := store.Latest(); ok {
			return path, nil
		}
		return "", fmt.Errorf("no conversation to continue in %s; start one without --continue", s.opts.Dir)
	case name == "":
		return "", nil
	}
	if id, err := uuid.Parse(name); err == nil {
		name = id.String()
	}
	if path, ok := store.ByID(name); ok {
		return path, nil
	}
	if path, ok := store.ByName(idOrName); ok {
		return path, nil
	}
	return "", fmt.Errorf("no conversation has the id or name %q; check it, or use --continue for the latest in this folder", idOrName)
}

func (s *Session) openThread(cfg *config.Config, how opening) (*thread, error) {
	t := &thread{origin: how.origin()}
	t.Conversation = &conversation.Conversation{Now: s.opts.Now, NewID: s.opts.NewID, Emit: func(e message.Event) { s.emit(t, e) }}
	found, err := s.openLog(t, cfg, how)
	if err == nil {
		err = t.FollowBranch()
	}
	if err == nil {
		home := cfg.Home
		t.agentDir = filepath.Join(filepath.Dir(t.outputDir), "subagents")
		if s.opts.Ephemeral {
			home, t.agentDir = t.outputDir, filepath.Join(t.outputDir, "subagents")
		}
		t.planFile = filepath.Join(home, "plans", t.Log.ID+".md")
		t.checkpoints = checkpoint.New(checkpoint.Options{
			Dir: s.opts.Dir, Env: cfg.Env, Store: transcript.Store{Home: home, Dir: cfg.Root}.CheckpointDir(),
			Exclude: []string{home},
		})
		err = s.equip(t, cfg)
	}
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	if found.Damaged > 0 {
		s.warn(fmt.Sprintf("passed over %d unreadable lines of %s, as a crash or a full disk leaves them; the rest is whole", found.Damaged, how.source))
		t.deferred = append(t.deferred, transcript.Note(transcript.TopicDamage, transcript.State{}))
	}
	if t.Facts().ShellDir != "" {
		t.deferred = append(t.deferred, transcript.Attachment(transcript.TopicResumed,
			"skiff was restarted. Earlier background commands have ended, and exported variables are gone."))
	}
	t.spentBefore = t.Totals().Cost.USD
	return t, nil
}

func (s *Session) openLog(t *thread, cfg *config.Config, how opening) (found transcript.Findings, err error) {
	if s.opts.lineage != nil {
		return s.openChildLog(t)
	}
	source, id := how.source, how.id
	store := transcript.Store{Home: cfg.Home, Dir: s.opts.Dir}
	if id != "" && !s.opts.Ephemeral {
		if _, taken := store.ByID(id); taken {
			return found, fmt.Errorf("the session id %s is in use; pick another, or go on with it with --resume", id)
		}
	}
	if source != "" && !how.fork {
		id = transcript.ID(source)
	}
	identity := transcript.Identity{ID: cmp.Or(id, s.opts.NewID()), Dir: s.opts.Dir, Version: Version}

	switch path := store.Path(identity.ID); {
	case s.opts.Ephemeral:
		t.Log, t.stored = transcript.Scratch(cfg.Env.TempDir(), identity), source
		t.outputDir = filepath.Join(cfg.Env.TempDir(), "skiff-"+uuid.NewString())
	case source == "" || how.fork:
		t.Log, t.stored, t.outputDir = transcript.New(path, identity), cmp.Or(source, path), transcript.OutputDir(path)
	default:
		t.stored, t.outputDir = source, transcript.OutputDir(source)
		t.Log, found, err = transcript.Open(source, identity, t.Replay)
		return found, explainResume(source, err)
	}
	if source != "" {
		found, err = t.Log.CopyFrom(source, t.Replay)
	}
	return found, explainResume(source, err)
}

func explainResume(source string, err error) error {
	switch {
	case errors.Is(err, transcript.ErrInUse):
		return fmt.Errorf("cannot resume %s: %w; wait for it, or add --fork-session", transcript.ID(source), err)
	case err != nil:
		return fmt.Errorf("cannot resume from %s: %w", source, err)
	}
	return nil
}

// isOutput reports whether path, whose links are resolved, is a file in which
// skiff saved output for the model.
func (t *thread) isOutput(path string) bool {
	if dir := resolveLinks(t.outputDir); dir != "" && strings.HasPrefix(path, dir+string(filepath.Separator)) {
		return true
	}
	stored := resolveLinks(t.stored)
	return t.stored != "" && stored != "" && transcript.IsOutput(stored, path)
}

// resolveLinks returns "" if there is nothing at path.
func resolveLinks(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// tell gives the model a notice at its next round. With wake, one is started if
// none is to come.
func (s *Session) tell(t *thread, notice transcript.Record, wake bool) {
	if t.notify(notice); wake {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wake()
	}
}

func (t *thread) notify(notice transcript.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notices = append(t.notices, notice)
}

func (t *thread) hasNotices() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.notices) > 0
}

func (t *thread) peekDeferred() []transcript.Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.deferred)
}

func (t *thread) dropDeferred() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.deferred = nil
}

// rest ends the requests that run in the background.
func (t *thread) rest() {
	t.background.Stop()
	if t.agent != nil {
		t.agent.Rest()
	}
}

func (t *thread) takeNotices() []transcript.Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	notices := t.notices
	t.notices = nil
	return notices
}

func (t *thread) close() error {
	if t.team != nil {
		t.team.Close()
	}
	t.rest()
	if t.hooks != nil {
		t.hooks.Close()
	}
	if t.shell != nil {
		t.shell.Close()
	}
	if t.sandbox != nil {
		t.sandbox.Close()
	}
	if t.Log == nil {
		return nil
	}
	var errs []error
	for _, notice := range t.takeNotices() { // so that a later run hears of them
		errs = append(errs, t.Record(notice))
	}
	if t.Log.Path() == "" {
		errs = append(errs, os.RemoveAll(t.outputDir))
	}
	return errors.Join(append(errs, t.Log.Close())...)
}
