// Package headless is the front end for scripts: one prompt in, and text or
// JSON out.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/message"
)

// A Format is a form of output.
type Format string

// The formats.
const (
	Text       Format = "text"        // the answer
	JSON       Format = "json"        // the result object
	StreamJSON Format = "stream-json" // every message, one a line
)

// Options say what to write, and where.
type Options struct {
	Format Format
	// Verbose makes [JSON] a list of every message.
	Verbose bool
	// Partial adds the model's stream to [StreamJSON].
	Partial bool

	Stdout, Stderr io.Writer
	// Terminal says that a person's terminal reads Stdout.
	Terminal bool

	NewID func() string
}

// ErrInterrupted is the cause with which to end a context when the user has
// stopped the turn and still wants its result.
var ErrInterrupted = errors.New("interrupted")

// Run puts a prompt to a session and writes what comes of it. If ctx ends it
// stops the turn and, but for [ErrInterrupted], writes nothing more.
func Run(ctx context.Context, session *skiff.Session, prompt string, opts Options) (*message.Result, error) {
	out := newProtocol(session, opts)
	for event, err := range session.Run(ctx, prompt) {
		switch {
		case ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrInterrupted):
			return nil, ctx.Err()
		case event.Type == "":
			return nil, err
		}
		narrate(event, opts)
		if opts.Format != Text {
			err = out.write(event)
		} else if err = nil; event.Type == message.TurnEnded {
			err = writeAnswer(event.Result, opts)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot write the output: %w", err)
		}
		if event.Type == message.TurnEnded {
			return event.Result, nil
		}
	}
	return nil, skiff.ErrClosed
}

// narrate tells a person what they would otherwise wonder about.
func narrate(event message.Event, opts Options) {
	say := func(format string, args ...any) {
		fmt.Fprintln(opts.Stderr, "skiff: "+plain.Line(fmt.Sprintf(format, args...)))
	}
	switch {
	case event.Type == message.WarningReported:
		say("%s", event.Warning)
	case event.Type == message.RequestRetried && opts.Format != StreamJSON:
		r := event.Retry
		say("retry %d of %d in %.1f s: %s", r.Attempt, r.MaxRetries, r.Delay.Seconds(), r.Cause.Text)
	case event.Type == message.TurnEnded && opts.Format == Text && len(event.Result.Denials) > 0:
		denials := event.Result.Denials
		say("calls denied: %d, the first to %s; allow what the job needs with --allowedTools", len(denials), denials[0].Tool)
	}
}

func writeAnswer(result *message.Result, opts Options) error {
	text := result.Text
	if result.Failure != nil {
		text = "Error: " + plain.Line(cmp.Or(result.Failure.Text, string(result.Ending)))
	}
	if opts.Terminal {
		text = plain.Text(text)
	}
	_, err := fmt.Fprintln(opts.Stdout, text)
	return err
}
