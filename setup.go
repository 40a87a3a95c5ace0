package skiff

import (
	"cmp"
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/model/route"
	"github.com/skiff/skiff/message"
)

// open does the work of [New], checking all that it can before the first turn.
func (s *Session) open() (err error) {
	if s.config, err = s.loadConfig(); err != nil {
		return err
	}
	if s.mode, err = s.firstMode(s.config); err != nil {
		return err
	}
	if s.mode == message.ModeBypass && !s.opts.Trust { // whoever lets everything run trusts the project
		s.opts.Trust = true
		if s.config, err = s.loadConfig(); err != nil {
			return err
		}
	}
	cfg := s.config
	s.warn(cfg.Warnings...)
	if s.opts.lineage != nil {
		s.router, s.checkSandbox = s.opts.Parent.router, s.opts.Parent.checkSandbox
	} else {
		s.router = route.New(route.Options{
			Config: cfg, Only: s.opts.Provider, Extra: s.opts.Providers, Client: s.opts.Client, UserAgent: "skiff/" + Version(),
		})
	}
	for _, path := range s.opts.AddDirs {
		dir, err := s.resolveDir(path, s.opts.Dir)
		if err != nil {
			return err
		}
		s.addedDirs = append(s.addedDirs, dir)
	}
	for _, t := range s.opts.Tools {
		if err := agent.CheckSpec(t.Spec()); err != nil {
			return err
		}
	}
	if s.opts.Schema != nil {
		if err := agent.CheckSpec(agent.OutputTool(s.opts.Schema).Spec()); err != nil {
			return fmt.Errorf("the schema for the answer cannot be used: %w", err)
		}
	}
	if err := s.enterWorktree(cfg); err != nil {
		return err
	}
	if err := s.openExtensions(cfg); err != nil {
		return err
	}
	source, err := s.findStored(cfg, s.opts.Resume, s.opts.Continue)
	if err != nil {
		return err
	}
	if s.thread, err = s.openThread(cfg, opening{source: source, fork: s.opts.Fork, id: s.opts.SessionID}); err != nil {
		return err
	}
	if name := s.opts.Name; name != "" && name != s.thread.Facts().Name {
		s.thread.deferred = append(s.thread.deferred, transcript.Note(transcript.TopicName, transcript.State{Name: name}))
	}
	s.choice = s.opts.Model
	s.model, s.modelProblem = s.firstModel()
	if s.modelProblem != nil && !s.opts.preview {
		return s.modelProblem
	}
	if s.model.ID == "" {
		s.model, _ = s.router.Resolve("")
	}
	settings, err := s.settings(cfg)
	s.effort = settings.Effort
	return err
}

func (s *Session) loadConfig() (*config.Config, error) {
	if s.opts.lineage != nil {
		return s.opts.Parent.currentConfig(), nil
	}
	return config.Load(config.Options{
		Dir: s.settingsDir, Env: s.opts.Env, Sources: s.opts.SettingSources,
		Extra: s.opts.Settings, Bare: s.opts.Bare, ManagedDir: s.opts.ManagedDir,
		Trust: s.opts.Trust,
	})
}

// enterWorktree moves the work to the worktree that the options ask for. The
// settings stay those of the folder that it was made from, local ones included.
func (s *Session) enterWorktree(cfg *config.Config) error {
	if s.opts.Worktree == nil || s.opts.preview {
		return nil
	}
	tree, err := git.AddWorktree(context.Background(), cfg.Env, s.opts.Dir, cmp.Or(*s.opts.Worktree, transcript.ShortID(s.opts.NewID())))
	if err != nil {
		return fmt.Errorf("cannot make a worktree: %w", err)
	}
	s.worktree, s.opts.Dir = &tree, tree.Dir
	return nil
}
