package skiff

import (
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// Commands lists the commands that the conversation knows.
func (s *Session) Commands() []message.Command {
	var commands []message.Command
	for _, c := range s.commands() {
		commands = append(commands, c.Command)
	}
	return commands
}

// FindCommand returns the command that a line calls, if any, and its arguments.
func (s *Session) FindCommand(line string) (c message.Command, arguments string, ok bool) {
	found, arguments, ok := s.commands().Route(message.Content{message.Text(line)})
	return found.Command, arguments, ok
}

// RunCommand answers a [message.InstantCommand] at once, even during a turn.
func (s *Session) RunCommand(ctx context.Context, line string) (string, error) {
	c, arguments, ok := s.commands().Route(message.Content{message.Text(line)})
	if !ok || c.Kind != message.InstantCommand {
		return "", fmt.Errorf("%.40q is no command that can run at once; send it", line)
	}
	cfg := s.currentConfig()
	settings, _ := s.settings(cfg) // they were checked when they were read
	outcome, err := c.Do(ctx, host{s, s.current(), cfg, settings}, arguments)
	if err != nil {
		return "", err
	}
	return outcome.Text, nil
}

// asCommandFailure keeps a command's own errors from passing for the service's.
func asCommandFailure(err error) error {
	if _, fromService := errors.AsType[*provider.Error](err); fromService {
		return err
	}
	return agent.EndAs(message.CommandFailed, err)
}
