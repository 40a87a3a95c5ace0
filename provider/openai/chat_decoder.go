package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// The names under which reasoning comes, and goes back.
const (
	reasoningContentField = "reasoning_content"
	reasoningField        = "reasoning"
)

// A chunk is one event of Chat Completions.
type chunk struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Choices []struct {
		Delta  chunkDelta `json:"delta"`
		Finish string     `json:"finish_reason"`
	} `json:"choices"`
	Usage *usage `json:"usage"`

	Object string          `json:"object"`
	Error  json.RawMessage `json:"error"`
}

type chunkDelta struct {
	Content          looseText         `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent looseText         `json:"reasoning_content"`
	Reasoning        looseText         `json:"reasoning"`
	Details          []json.RawMessage `json:"reasoning_details"`
	Calls            []fragment        `json:"tool_calls"`
	Extra            extraContent      `json:"extra_content"`
}

type extraContent struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

// A chatDecoder reads the chunks of one reply.
type chatDecoder struct {
	*emitter
	tools []provider.Tool

	opening opening
	prose   *part // the text or thinking that is growing, if any
	calls   callSet
	details details
	// signature is one of Gemini's that came outside a call.
	signature string

	finish  string
	refused bool
}

func newChatDecoder(e *emitter, tools []provider.Tool) *chatDecoder {
	d := &chatDecoder{emitter: e, tools: tools, calls: newCallSet(e)}
	d.opening = opening{say: d.say, think: func(text string) { d.think("", text) }, mayCall: len(tools) > 0}
	return d
}

func (d *chatDecoder) decode(data []byte) *fault {
	if string(data) == "[DONE]" {
		if !d.started {
			return broken(wire.ErrEarlyEnd)
		}
		d.endReply()
		return nil
	}
	if data[0] == '[' {
		return parseFault(data)
	}
	var c chunk
	err := json.Unmarshal(data, &c)
	switch {
	case isSet(c.Error) || c.Object == "error":
		return parseFault(data)
	case err != nil:
		return malformed(err)
	case c.Usage != nil && *c.Usage != usage{}:
		d.reply.Usage = c.Usage.counts()
	}
	if len(c.Choices) == 0 {
		return nil
	}
	d.start(c.ID, c.Model)
	d.absorb(&c.Choices[0].Delta)
	switch d.finish = cmp.Or(c.Choices[0].Finish, d.finish); d.finish {
	case "error", "abort", "insufficient_system_resource":
		return failed("the server gave up on the reply: " + d.finish)
	}
	return nil
}

func (d *chatDecoder) absorb(delta *chunkDelta) {
	// Some servers send the same reasoning under both names.
	if delta.ReasoningContent != "" {
		d.think(reasoningContentField, string(delta.ReasoningContent))
	} else {
		d.think(reasoningField, string(delta.Reasoning))
	}
	for _, detail := range delta.Details {
		d.details.add(detail)
	}
	d.signature = cmp.Or(delta.Extra.Google.Signature, d.signature)
	d.refused = d.refused || delta.Refusal != ""
	d.opening.write(string(delta.Content) + delta.Refusal)
	for i := range delta.Calls {
		d.opening.release()
		d.endProse()
		d.calls.absorb(&delta.Calls[i])
	}
}

func (d *chatDecoder) say(text string) {
	betweenCalls := d.prose == nil && len(d.calls.list) > 0 && strings.TrimSpace(text) == ""
	if text != "" && !betweenCalls {
		d.grow(message.TextBlock, text)
	}
}

// think takes reasoning. That which came in no field is not sent back.
func (d *chatDecoder) think(field, text string) {
	if text == "" {
		return
	}
	d.grow(message.ThinkingBlock, text)
	if field != "" && d.prose.block.Signature == "" {
		d.prose.block.Signature = seal{Field: field}.String()
	}
}

func (d *chatDecoder) grow(kind message.BlockType, text string) {
	if d.prose == nil || d.prose.block.Type != kind {
		d.endProse()
		d.prose = d.add(kind)
	}
	d.prose.text.WriteString(text)
}

func (d *chatDecoder) endProse() {
	if d.prose != nil {
		d.prose.done, d.prose = true, nil
	}
}

func (d *chatDecoder) hangUp() {
	if d.finish != "" {
		d.endReply()
	}
}

func (d *chatDecoder) endReply() {
	stop := message.StopEndTurn
	switch {
	case d.finish == "length":
		stop = message.StopMaxTokens
	case d.refused:
		stop = message.StopRefusal
	case strings.HasPrefix(d.finish, "content_filter"):
		stop, d.reply.StopDetail = message.StopRefusal, filtered
	}
	if f, ok := parseTextCall(d.opening.held.String(), d.tools); ok && stop == message.StopEndTurn && d.opening.state == holding {
		d.calls.absorb(&f)
	} else {
		d.opening.release()
	}

	s := seal{Details: d.details.list(), Calls: d.calls.end()}
	if len(s.Calls) > 0 {
		s.Calls[0] = cmp.Or(s.Calls[0], d.signature)
	}
	if !slices.ContainsFunc(s.Calls, func(signature string) bool { return signature != "" }) {
		s.Calls = nil
	}
	// A call that was cut off must stay the last block.
	if stop == message.StopEndTurn && len(s.Details)+len(s.Calls) > 0 {
		d.addSeal(s)
	}
	d.end(stop)
}
