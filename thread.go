package skiff

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/conversation"
	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/internal/guard/checkpoint"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/message"
)

// A thread is a transcript, and all that lives and ends with it.
type thread struct {
	*conversation.Conversation
	agent *agent.Agent
	shell *shell.Shell
	team  *subagent.Team // its own sub-agents
	seat  subagent.Seat  // its place in the lead's team
	hooks *hook.Runner

	origin  string                 // how it came about, for hooks
	started bool                   // hooks have heard of that
	reopen  bool                   // it was left at a question, which is yet to be asked again
	turnID  atomic.Pointer[string] // of the latest turn

	policy   atomic.Pointer[permission.Policy]
	sandbox  *sandbox.Sandbox
	confined atomic.Bool // the sandbox is in use
	planFile string

	checkpoints  *checkpoint.Store
	checkpoint   openCheckpoint
	background   crew
	recollection recollection
	entitled     bool // a title has been asked for

	agentDir    string // for its sub-agents' transcripts
	outputDir   string
	stored      string  // the transcript beside which lie the output files that it names
	spentBefore float64 // dollars, when it was opened

	mu sync.Mutex
	// deferred waits for the first turn, so that a mere look leaves the log as it was.
	deferred []transcript.Record
	notices  []transcript.Record // for the model's next round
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
		t.agentDir = agentDir(t.outputDir)
		if s.opts.Ephemeral {
			home = t.outputDir
			t.agentDir = filepath.Join(t.outputDir, "subagents")
		}
		t.planFile = filepath.Join(home, "plans", t.Log.ID+".md")
		t.checkpoints = checkpoint.New(checkpoint.Options{
			Dir: s.opts.Dir, Env: cfg.Env, Store: transcript.Store{Home: home, Dir: cfg.Root}.CheckpointDir(),
			Exclude: []string{home},
		})
		err = s.equip(t, cfg)
	}
	if err == nil && how.source != "" {
		err = t.inheritChildren()
	}
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	if found.Damaged > 0 {
		s.warn(fmt.Sprintf("passed over %s of %s, as a crash or a full disk leaves them; the rest is whole", plain.Count(found.Damaged, "unreadable line"), how.source))
		t.deferred = append(t.deferred, transcript.Note(transcript.TopicDamage, transcript.State{}))
	}
	if t.Facts().ShellDir != "" {
		t.deferred = append(t.deferred, transcript.Attachment(transcript.TopicResumed,
			"skiff was restarted. Earlier background commands have ended, and exported variables are gone."))
	}
	s.noticeIdleTeam(t)
	t.spentBefore = t.Totals().Cost.USD
	t.reopen = s.opts.Attended && !s.opts.preview && len(t.Facts().Waiting) > 0
	return t, nil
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
	if len(t.Facts().Waiting) == 0 { // nothing may come between those calls and their results
		for _, notice := range t.takeNotices() { // so that a later run hears of them
			errs = append(errs, t.Record(notice))
		}
	}
	if t.Log.Path() == "" {
		errs = append(errs, os.RemoveAll(t.outputDir))
	}
	return errors.Join(append(errs, t.Log.Close())...)
}
