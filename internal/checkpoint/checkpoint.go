// Package checkpoint records what each turn does to files, and undoes it.
package checkpoint

import (
	"context"
	"errors"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/message"
)

// Options say what a [Store] covers and where it lives.
type Options struct {
	Dir   string // the working folder; its repository, if any, is covered whole
	Store string // made on demand; several processes may share it
	Env   environ.Env
	Limit int64 // bytes on disk; 0 means the default
}

// A Store holds the checkpoints of one project.
type Store struct{ opts Options }

// New returns a store. It does no I/O.
func New(opts Options) *Store { return &Store{opts} }

// A Turn records the changes of one turn.
type Turn struct{}

// Begin starts a turn.
func (s *Store) Begin(id string) *Turn { return &Turn{} }

// Before waits until the state that a call may change is safe.
func (t *Turn) Before(ctx context.Context, writes []string, command bool) error { return nil }

// End returns what the turn changed.
func (t *Turn) End(ctx context.Context) (message.Changes, error) { return message.Changes{}, nil }

// Changes returns what End returned for a turn.
func (s *Store) Changes(ctx context.Context, id string) (message.Changes, error) {
	return message.Changes{}, nil
}

// Preview returns what undoing the turns would do.
func (s *Store) Preview(ctx context.Context, ids []string) (message.Changes, error) {
	return message.Changes{}, errors.ErrUnsupported
}

// Restore undoes the turns.
func (s *Store) Restore(ctx context.Context, ids []string, as string) (message.Changes, error) {
	return message.Changes{}, errors.ErrUnsupported
}
