package headless

import "github.com/skiff/skiff/message"

// A stream is the reply that is coming in.
type stream struct {
	reply message.Reply
	open  message.BlockType
}

type streamMessage struct {
	envelope
	Event           streamEvent `json:"event"`
	ParentToolUseID *string     `json:"parent_tool_use_id"`
}

// A streamEvent is an event of the Messages API, whichever provider replies.
type streamEvent struct {
	Type    string         `json:"type"`
	Index   *int           `json:"index,omitempty"`
	Message *apiMessage    `json:"message,omitempty"`
	Block   *message.Block `json:"content_block,omitempty"`
	Delta   streamDelta    `json:"delta,omitzero"`
	Usage   *message.Usage `json:"usage,omitempty"`
}

type streamDelta struct {
	Type        string             `json:"type,omitempty"`
	Text        string             `json:"text,omitempty"`
	Thinking    string             `json:"thinking,omitempty"`
	Signature   string             `json:"signature,omitempty"`
	PartialJSON string             `json:"partial_json,omitempty"`
	StopReason  message.StopReason `json:"stop_reason,omitempty"`
}

func (p *protocol) streamed(d *message.Delta) {
	send := func(event streamEvent) { p.send(streamMessage{envelope: p.envelope("stream_event", ""), Event: event}) }
	sendDelta := func(delta streamDelta) { send(streamEvent{Type: "content_block_delta", Index: &d.Index, Delta: delta}) }
	switch d.Type {
	case message.ReplyStart:
		p.stream = stream{reply: *d.Reply}
		send(streamEvent{Type: "message_start", Message: new(newAPIMessage(d.Reply))})
	case message.BlockStart:
		p.stream.open = d.Block.Type
		send(streamEvent{Type: "content_block_start", Index: &d.Index, Block: d.Block})
	case message.BlockText:
		if d.Text != "" {
			sendDelta(textDelta(p.stream.open, d.Text))
		}
	case message.BlockEnd:
		if d.Block.Signature != "" {
			sendDelta(streamDelta{Type: "signature_delta", Signature: d.Block.Signature})
		}
		p.send(p.replyBlock(&p.stream.reply, d.Index, *d.Block))
		send(streamEvent{Type: "content_block_stop", Index: &d.Index})
	case message.ReplyEnd:
		send(streamEvent{Type: "message_delta", Delta: streamDelta{StopReason: d.Reply.Stop}, Usage: &d.Reply.Usage})
		send(streamEvent{Type: "message_stop"})
	}
}

func textDelta(block message.BlockType, text string) streamDelta {
	switch block {
	case message.TextBlock:
		return streamDelta{Type: "text_delta", Text: text}
	case message.ThinkingBlock:
		return streamDelta{Type: "thinking_delta", Thinking: text}
	}
	return streamDelta{Type: "input_json_delta", PartialJSON: text}
}
