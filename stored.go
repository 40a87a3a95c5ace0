package skiff

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/transcript"
)

// An opening says which transcript a thread has: the one at source, a copy of it,
// or else a new one. A source of Claude Code's is always copied.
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
	claude := s.claudeStore(cfg)
	if path, _ := claude.ByID(transcript.ID(name)); path == name {
		return path, nil
	}
	path, ok := store.ByID(name)
	if !ok {
		path, ok = claude.ByID(name)
	}
	if !ok {
		path, ok = store.ByName(idOrName)
	}
	if !ok {
		path, ok = claude.ByName(idOrName)
	}
	if !ok {
		return "", fmt.Errorf("no conversation has the id or name %q; check it, or use --continue for the latest in this folder", idOrName)
	}
	// A copy stands for its original once it holds something of its own.
	original, _ := claude.ByID(transcript.ID(path))
	if copied, ok := store.ByID(transcript.ID(path)); original != "" && ok && !transcript.IsBareCopy(copied) {
		return copied, nil
	}
	return cmp.Or(original, path), nil
}

// claudeStore returns where Claude Code keeps its conversations, which may be where
// skiff does.
func (s *Session) claudeStore(cfg *config.Config) transcript.Store {
	return transcript.Store{Home: cfg.ClaudeDir, Dir: s.opts.Dir, Claude: true}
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
	var original, copied string
	if source != "" {
		original, _ = s.claudeStore(cfg).ByID(transcript.ID(source))
	}
	importing := source != "" && (source == original || transcript.IsForeign(source))
	if importing && !how.fork {
		copied, _ = store.ByID(transcript.ID(source))
		if copied != "" && !transcript.IsBareCopy(copied) {
			how.fork, copied = true, "" // the id is taken, by a first copy or by the original itself
		}
	}
	if source != "" && !how.fork {
		id = transcript.ID(source)
	}
	replay := func(r transcript.Record) {
		t.Replay(r)
		if r.OriginalSize > 0 && !importing && transcript.HasGoneOn(original, r.OriginalSize) {
			s.warn(fmt.Sprintf("this conversation has gone on in Claude Code since skiff copied it, and the copy lacks that part; for a second copy that has it, resume %s", original))
		}
	}
	identity := transcript.Identity{ID: cmp.Or(id, s.opts.NewID()), Dir: s.opts.Dir, Version: bareVersion(Version())}

	switch path := cmp.Or(copied, store.Path(identity.ID)); {
	case s.opts.Ephemeral:
		t.Log = transcript.Scratch(cfg.Env.TempDir(), identity)
		t.stored = source
		t.outputDir = filepath.Join(cfg.Env.TempDir(), "skiff-"+uuid.NewString())
	case importing:
		t.Log = transcript.New(path, identity)
		t.stored = path
		t.outputDir = transcript.OutputDir(path)
	case source == "" || how.fork:
		t.Log = transcript.New(path, identity)
		t.stored = cmp.Or(source, path)
		t.outputDir = transcript.OutputDir(path)
	default:
		t.stored, t.outputDir = source, transcript.OutputDir(source)
		t.Log, found, err = transcript.Open(source, identity, replay)
		return found, explainResume(source, err)
	}
	switch {
	case importing:
		if found, err = t.Log.Import(source, !how.fork, replay); err == nil {
			s.warn(fmt.Sprintf("going on with a copy of Claude Code's conversation, as %s; the original stays as it is", identity.ID))
		}
	case source != "":
		found, err = t.Log.CopyFrom(source, replay)
	}
	return found, explainResume(source, err)
}

func explainResume(source string, err error) error {
	switch {
	case errors.Is(err, transcript.ErrInUse):
		return fmt.Errorf("cannot resume %s: %w; if it is a job, use skiff attach %.8[1]s; else wait, or resume a copy with --fork-session", transcript.ID(source), err)
	case err != nil:
		return fmt.Errorf("cannot resume from %s: %w", source, err)
	}
	return nil
}
