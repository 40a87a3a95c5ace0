package headless

import (
	"encoding/json"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

// A protocol turns events into the messages of Claude Code's JSON formats.
type protocol struct {
	Options
	session *skiff.Session
	encoder *json.Encoder
	err     error // of the first write that failed

	sessionID string
	held      []any // what the verbose JSON format writes at the end
	stream    stream
}

func newProtocol(session *skiff.Session, opts Options) *protocol {
	encoder := json.NewEncoder(opts.Stdout)
	encoder.SetEscapeHTML(false)
	return &protocol{Options: opts, session: session, encoder: encoder, sessionID: session.Status().ID}
}

func (p *protocol) write(event message.Event) error {
	switch event.Type {
	case message.TurnStarted:
		p.send(p.initMessage())
	case message.MessageAdded:
		p.added(event.Message, event.Response)
	case message.SubagentSpoke:
		p.relayed(event)
	case message.ReplyStreamed:
		if p.Partial {
			p.streamed(event.Delta)
		}
	case message.ReplyWithdrawn:
		if p.Partial {
			p.send(tombstone{p.envelope("system", "tombstone"), p.stream.reply.ID})
		}
	case message.RequestRetried:
		p.send(p.retryMessage(event.Retry))
	case message.TurnEnded:
		p.ended(event.Result)
	}
	return p.err
}

func (p *protocol) added(m *message.Message, response json.RawMessage) {
	switch {
	case m.Kind == message.Assistant && !p.Partial: // else each block went out as it ended
		for _, block := range m.Content {
			p.send(p.assistantMessage(m.Reply, block))
		}
	case m.Kind == message.User && (m.Meta || m.Effects != nil):
		out := userMessage{envelope: p.envelope("user", ""), ToolUseResult: response, IsSynthetic: m.Meta}
		out.UUID, out.Message.Role, out.Message.Content = m.ID, m.Kind, m.Content
		p.send(out)
	case m.Topic == message.TopicCompactBoundary:
		p.send(p.boundaryMessage(m.Compaction))
	}
}

// relayed writes a sub-agent's prompt, calls and results, but not its own words.
func (p *protocol) relayed(event message.Event) {
	m := event.Message
	if m.Kind == message.User {
		out := userMessage{envelope: p.envelope("user", ""), ToolUseResult: event.Response, IsSynthetic: m.Meta, ParentToolUseID: &event.Parent}
		out.Message.Role, out.Message.Content = m.Kind, m.Content
		p.send(out)
	}
	for _, call := range m.Content.Calls() {
		out := p.assistantMessage(m.Reply, call)
		out.ParentToolUseID = &event.Parent
		p.send(out)
	}
}

func (p *protocol) ended(result *message.Result) {
	status := p.session.Status()
	p.sessionID = status.ID
	if failure := result.Failure; failure != nil && isServiceFailure(result.Ending) {
		out := p.assistantMessage(&message.Reply{ID: p.NewID(), Model: "<synthetic>"}, message.Text(failure.Text))
		out.Error = errorLabel(failure)
		p.send(out)
	}
	last := p.resultMessage(result, status)
	switch {
	case p.Format == StreamJSON || !p.Verbose:
		p.encode(last)
	default:
		p.encode(append(p.held, last))
	}
}

// send writes or holds a message other than the result, if the format has them.
func (p *protocol) send(message any) {
	if p.Format == StreamJSON {
		p.encode(message)
	} else if p.Verbose {
		p.held = append(p.held, message)
	}
}

func (p *protocol) encode(value any) {
	if p.err == nil {
		p.err = p.encoder.Encode(value)
	}
}
