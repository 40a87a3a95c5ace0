// Package headless is the front end for scripts: one prompt in and text or JSON out,
// or a whole conversation in the protocol of the Agent SDKs.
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

// Stdio is the prompt tool that stands for the host.
const Stdio = "stdio"

// Options say what to write, and where.
type Options struct {
	Format Format
	// Verbose makes [JSON] a list of every message.
	Verbose bool
	// Partial adds the model's stream to [StreamJSON].
	Partial bool
	// Replay adds the user's messages as they join the conversation, and States a
	// message whenever work starts or has all ended.
	Replay, States bool

	// PromptTool answers questions: [Stdio], or a tool of an MCP server.
	PromptTool string
	// MayBypass lets it, and the host, change to bypass mode.
	MayBypass bool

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
func Run(ctx context.Context, start skiff.Options, prompt string, opts Options) (result *message.Result, err error) {
	start.Attended = opts.PromptTool != ""
	session, err := skiff.New(start)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	r := newRelay(session, newOutput(opts.Stdout), opts)
	if err := r.submit(message.Input{ID: opts.NewID(), Content: message.Content{message.Text(prompt)}}); err != nil {
		return nil, err
	}
	r.endInput()
	return r.run(ctx)
}

// narrate tells a person what they would otherwise wonder about.
func narrate(event message.Event, opts Options) {
	say := func(format string, args ...any) {
		fmt.Fprintln(opts.Stderr, "skiff: "+plain.Line(fmt.Sprintf(format, args...)))
	}
	switch {
	case event.Type == message.WarningReported:
		say("%s", event.Warning)
	case event.Type == message.NoticeGiven:
		say("%s", event.Text)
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
	if _, err := fmt.Fprintln(opts.Stdout, text); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}
