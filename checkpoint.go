package skiff

import (
	"context"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// beginCheckpoint has a turn's calls wait until what they may change is safe. A
// checkpoint that fails costs a warning, not the turn.
func (s *Session) beginCheckpoint(t *thread, cfg *config.Config, id string) (finish func(context.Context) message.Changes) {
	if !isOn(cfg.FileCheckpointingEnabled) || cfg.Env.Bool("CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING") {
		t.agent.BeforeChange = nil
		return func(context.Context) message.Changes { return message.Changes{} }
	}
	complain := func(ctx context.Context, err error) {
		if err != nil && ctx.Err() == nil {
			s.warn("this turn's changes to files may not be undoable: " + err.Error())
		}
	}
	turn := t.checkpoints.Begin(id)
	t.agent.BeforeChange = func(ctx context.Context, access tool.Access) {
		if !slices.Equal(access.Writes, []string{t.planFile}) {
			complain(ctx, turn.Before(ctx, access.Writes, len(access.Writes) == 0 || access.Command != ""))
		}
	}
	return func(ctx context.Context) message.Changes {
		changes, err := turn.End(ctx)
		complain(ctx, err)
		return changes
	}
}
