package skiff

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/message"
)

// SetMode changes the permission mode, from the next call on.
func (s *Session) SetMode(mode message.Mode) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	mode, err := s.checkMode(mode, s.config)
	if err == nil {
		s.switchMode(mode)
	}
	return err
}

// effectiveMode returns the mode by which calls are decided. A sub-agent has its
// parent's, or that of its file if that allows less.
func (s *Session) effectiveMode() message.Mode {
	if s.opts.lineage == nil {
		return s.currentMode()
	}
	rising := []message.Mode{message.ModePlan, message.ModeDontAsk, message.ModeDefault, message.ModeAcceptEdits, message.ModeAuto, message.ModeBypass}
	inherited := s.opts.Parent.effectiveMode()
	if own := slices.Index(rising, s.role.Mode); own >= 0 && own < slices.Index(rising, inherited) {
		return s.role.Mode
	}
	return inherited
}

// onlyReads reports whether the agent file of a session, or of one above it, lets
// it change nothing.
func (s *Session) onlyReads() bool {
	return s.role != nil && s.role.ReadOnly || s.opts.lineage != nil && s.opts.Parent.onlyReads()
}

// switchMode needs s.mu held.
func (s *Session) switchMode(mode message.Mode) {
	if mode != s.mode {
		s.modeBefore, s.mode = s.mode, mode
		s.events.PutNow(message.Event{Type: message.ModeChanged, Mode: mode})
	}
}

// firstMode returns the mode that the options or else the settings ask for.
func (s *Session) firstMode(cfg *config.Config) (message.Mode, error) {
	if s.opts.Mode != "" {
		return s.checkMode(s.opts.Mode, cfg)
	}
	mode, err := s.checkMode(message.Mode(cfg.Permissions.DefaultMode), cfg)
	if err != nil {
		s.warn("ignoring the defaultMode setting: " + err.Error())
		return message.ModeDefault, nil
	}
	return mode, nil
}

// checkMode returns a mode in its usual spelling, if it may be used.
func (s *Session) checkMode(asked message.Mode, cfg *config.Config) (message.Mode, error) {
	modes := []message.Mode{
		message.ModeDefault, message.ModeAcceptEdits, message.ModePlan, message.ModeDontAsk,
		message.ModeAuto, message.ModeBypass, message.ModeBubble,
	}
	i := slices.IndexFunc(modes, func(mode message.Mode) bool { return strings.EqualFold(string(mode), string(asked)) })
	switch {
	case asked == "" || asked == "manual":
		return message.ModeDefault, nil
	case i < 0:
		return "", fmt.Errorf("unknown permission mode %q; choose from default, acceptEdits, plan, dontAsk, auto and bypassPermissions", asked)
	case modes[i] == message.ModeBubble && s.opts.Parent == nil:
		return "", errors.New("bubble mode is for a conversation that has a parent; choose default")
	case modes[i] != message.ModeBypass:
		return modes[i], nil
	case strings.EqualFold(cfg.Permissions.DisableBypassPermissionsMode, "disable"):
		return "", errors.New("the settings forbid bypass mode (disableBypassPermissionsMode); use --allowedTools or --sandbox")
	case os.Geteuid() == 0 && !cfg.Env.Bool("IS_SANDBOX"):
		return "", errors.New("bypass mode is refused as root; run as another user, or set IS_SANDBOX=1 if this machine is disposable")
	}
	return message.ModeBypass, nil
}
