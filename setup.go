package skiff

import (
	"cmp"
	"strings"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider/anthropic"
)

// open does the work of [New], checking all that it can before the first turn.
func (s *Session) open() (err error) {
	if s.config, err = s.loadConfig(); err != nil {
		return err
	}
	cfg := s.config
	s.warn(cfg.Warnings...)
	if s.mode, err = s.firstMode(cfg); err != nil {
		return err
	}
	for _, path := range s.opts.AddDirs {
		dir, err := s.resolveDir(path, s.opts.Dir)
		if err != nil {
			return err
		}
		s.addedDirs = append(s.addedDirs, dir)
	}
	settings, err := s.settings(cfg)
	if err != nil {
		return err
	}
	s.effort = settings.Effort
	for _, t := range s.opts.Tools {
		if err := agent.CheckSpec(t.Spec()); err != nil {
			return err
		}
	}
	source, err := s.findStored(cfg, s.opts.Resume, s.opts.Continue)
	if err != nil {
		return err
	}
	if s.provider == nil {
		if err := s.connect(cfg); err != nil {
			return err
		}
	}
	if s.thread, err = s.openThread(cfg, opening{source: source, fork: s.opts.Fork, id: s.opts.SessionID}); err != nil {
		return err
	}
	if name := s.opts.Name; name != "" && name != s.thread.Facts().Name {
		s.thread.deferred = append(s.thread.deferred, transcript.Note(transcript.TopicName, transcript.State{Name: name}))
	}
	s.choice = s.opts.Model
	s.model, err = s.resolveModel(cmp.Or(s.choice, cfg.Env.Get("ANTHROPIC_MODEL"), s.thread.Facts().Model), cfg)
	return err
}

func (s *Session) loadConfig() (*config.Config, error) {
	return config.Load(config.Options{
		Dir: s.opts.Dir, Env: s.opts.Env, Sources: s.opts.SettingSources,
		Extra: s.opts.Settings, Bare: s.opts.Bare, ManagedDir: s.opts.managedDir,
		Trust: s.opts.Trust || strings.EqualFold(string(s.opts.Mode), string(message.ModeBypass)),
	})
}

func (s *Session) connect(cfg *config.Config) error {
	config, err := anthropic.FromEnv(cfg.Env, cfg.APIKeyHelper)
	if err != nil {
		return err
	}
	config.UserAgent = "skiff/" + Version
	p, err := anthropic.New(config)
	if err != nil {
		return err
	}
	s.provider, s.closeProvider, s.keySource = p, p.Close, config.KeySource
	return nil
}
