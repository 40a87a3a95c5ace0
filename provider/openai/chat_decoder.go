package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/wire"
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
		Delta  chunkDelta      `json:"delta"`
		Finish string          `json:"finish_reason"`
		Error  json.RawMessage `json:"error"` // OpenRouter
	} `json:"choices"`
	Usage *usage `json:"usage"`

	Object string          `json:"object"`
	Error  json.RawMessage `json:"error"`
	Status struct {
		Code float64 `json:"status_code"`
	} `json:"base_resp"` // MiniMax
}

type chunkDelta struct {
	Content          looseText         `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent looseText         `json:"reasoning_content"`
	Reasoning        looseText         `json:"reasoning"`
	Details          []json.RawMessage `json:"reasoning_details"`
	Blocks           []thinkingBlock   `json:"thinking_blocks"`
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

	prefix  prefixScanner
	prose   *part // the text or thinking that is growing, if any
	calls   callSet
	details details
	blocks  thinkingBlocks
	// signature is one of Gemini's that came outside a call.
	signature string

	finish  string
	refused bool
}

func newChatDecoder(e *emitter, req *provider.Request) *chatDecoder {
	d := &chatDecoder{emitter: e, tools: req.Tools, calls: newCallSet(e)}
	d.prefix = prefixScanner{onText: d.onText, onThinking: func(text string) { d.onThinking("", text) }, mayCall: len(req.Tools) > 0}
	if req.OneCall || len(req.MustCall) > 0 {
		d.prefix.jsonCall = &jsonCall{tools: slices.Concat(req.Tools, req.MustCall), addFragment: d.calls.addFragment}
	}
	return d
}

func (d *chatDecoder) decode(data []byte) *fault {
	if string(data) == "[DONE]" {
		if !d.started {
			return connectionFault(wire.ErrEarlyEnd)
		}
		return d.endReply()
	}
	if data[0] == '[' {
		return parseFault(data)
	}
	var c chunk
	err := json.Unmarshal(data, &c)
	switch {
	case isSet(c.Error) || c.Object == "error" || c.Status.Code != 0:
		return parseFault(data)
	case err != nil:
		return malformed(err)
	case c.Usage != nil:
		d.setUsage(c.Usage, gjson.GetBytes(data, "usage"))
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	if isSet(choice.Error) {
		return parseFault(choice.Error)
	}
	d.start(c.ID, c.Model)
	d.addDelta(&choice.Delta)
	if d.prefix.writesPastCall() {
		return d.endReply()
	}
	if choice.Finish != "" {
		d.finish = finishReason(choice.Finish, gjson.GetBytes(data, "choices.0"))
	}
	return nil
}

// finishReason returns the vendor's own reason, if a gateway gives it and has made a
// failure sound like an ordinary end.
func finishReason(given string, choice gjson.Result) string {
	own := cmp.Or(choice.Get("native_finish_reason").Str, choice.Get("provider_specific_fields.native_finish_reason").Str)
	switch stop, f := stopFor(own); {
	case f != nil && f.Code != malformedCode && given == "content_filter": // A vague reason must not make it a retry.
		return given
	case f != nil, stop == message.StopRefusal, stop == message.StopWindowFull:
		return own
	}
	return given
}

func (d *chatDecoder) addDelta(delta *chunkDelta) {
	// Some servers send the same reasoning under both names.
	if delta.ReasoningContent != "" {
		d.onThinking(reasoningContentField, string(delta.ReasoningContent))
	} else {
		d.onThinking(reasoningField, string(delta.Reasoning))
	}
	for _, detail := range delta.Details {
		d.details.add(detail)
	}
	for _, piece := range delta.Blocks {
		d.blocks.add(piece)
	}
	d.signature = cmp.Or(delta.Extra.Google.Signature, d.signature)
	d.refused = d.refused || delta.Refusal != ""
	d.prefix.write(string(delta.Content) + delta.Refusal)
	for i := range delta.Calls {
		d.prefix.release()
		d.endProse()
		d.calls.addFragment(&delta.Calls[i])
	}
}

func (d *chatDecoder) onText(text string) {
	betweenCalls := d.prose == nil && len(d.calls.list) > 0 && strings.TrimSpace(text) == ""
	if text != "" && !betweenCalls {
		d.appendProse(message.TextBlock, text)
	}
}

// onThinking adds reasoning that came in the named field. With no field, it is not sent back.
func (d *chatDecoder) onThinking(field, text string) {
	if text == "" {
		return
	}
	d.appendProse(message.ThinkingBlock, text)
	if field != "" && d.prose.block.Signature == "" {
		d.prose.block.Signature = replayData{Field: field}.String()
	}
}

func (d *chatDecoder) appendProse(kind message.BlockType, text string) {
	if d.prose == nil || d.prose.block.Type != kind {
		d.endProse()
		d.prose = d.add(kind)
	}
	d.prose.text.WriteString(text)
}

func (d *chatDecoder) endProse() {
	if d.prose != nil {
		d.prose.done = true
		d.prose = nil
	}
}

func (d *chatDecoder) endEarly() *fault {
	if d.finish == "" {
		return nil
	}
	return d.endReply()
}

func (d *chatDecoder) endReply() *fault {
	stop, failure := stopFor(d.finish)
	switch {
	case failure != nil:
		return failure
	case d.refused && stop != message.StopMaxTokens:
		stop = message.StopRefusal
	case stop == message.StopRefusal:
		d.reply.StopDetail = refusalDetail(d.finish)
	}
	if f, ok := parseTextCall(d.prefix.held.String(), d.tools); ok && stop == message.StopEndTurn && d.prefix.state == holding {
		d.calls.addFragment(&f)
	} else {
		d.prefix.release()
	}

	s := replayData{Details: d.details.list(), Blocks: d.blocks.signed, Calls: d.calls.end()}
	if d.finish == "tool_calls" && stop == message.StopEndTurn && len(s.Calls) == 0 {
		return malformedCall("the reply was to end in a call, and has none")
	}
	if len(s.Calls) > 0 {
		s.Calls[0] = cmp.Or(s.Calls[0], d.signature)
	}
	if !slices.ContainsFunc(s.Calls, func(signature string) bool { return signature != "" }) {
		s.Calls = nil
	}
	// A call that was cut off must stay the last block.
	if stop != message.StopMaxTokens && len(s.Details)+len(s.Blocks)+len(s.Calls) > 0 {
		d.addReplayData(s)
	}
	d.end(stop)
	return nil
}
