package skiff

import (
	"context"
	"slices"
	"sync"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// An openCheckpoint is that of the turn that is running, if one is. A sub-agent in
// the background may change files at any time.
type openCheckpoint struct {
	mu   sync.RWMutex
	save func(context.Context, tool.Access)
}

func (c *openCheckpoint) before(ctx context.Context, access tool.Access) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.save != nil {
		c.save(ctx, access)
	}
}

func (c *openCheckpoint) set(save func(context.Context, tool.Access)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.save = save
}

// beginCheckpoint has a turn's calls wait until what they may change is safe. A
// checkpoint that fails costs a warning, not the turn.
func (s *Session) beginCheckpoint(t *thread, cfg *config.Config, id string) (finish func(context.Context) message.Changes) {
	if s.opts.lineage != nil || !isOn(cfg.FileCheckpointingEnabled) || cfg.Env.Bool("CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING") {
		return func(context.Context) message.Changes { return message.Changes{} }
	}
	complain := func(ctx context.Context, err error) {
		if err != nil && ctx.Err() == nil {
			s.warn("this turn's changes to files may not be undoable: " + err.Error())
		}
	}
	turn := t.checkpoints.Begin(id)
	t.checkpoint.set(func(ctx context.Context, access tool.Access) {
		if !slices.Equal(access.Writes, []string{t.planFile}) {
			complain(ctx, turn.Before(ctx, access.Writes, len(access.Writes) == 0 || access.Command != ""))
		}
	})
	return func(ctx context.Context) message.Changes {
		t.checkpoint.set(nil)
		changes, err := turn.End(ctx)
		complain(ctx, err)
		return changes
	}
}
