package skiff

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/transcript"
)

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
