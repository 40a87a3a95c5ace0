// Package message is skiff's vocabulary: messages and their blocks, usage, and
// the events of a conversation. All of them are plain values that survive a
// round trip through JSON. Treat those that you receive as read-only.
package message

import (
	"strings"
	"time"
)

// A Kind says who a message is from and whether the model sees it.
type Kind string

// The kinds of message.
const (
	User       Kind = "user"       // a person's words, or a tool's result
	Assistant  Kind = "assistant"  // a reply of the model
	Attachment Kind = "attachment" // context that skiff adds for the model
	System     Kind = "system"     // a notice that the model never sees
)

// A Message is one entry of a conversation.
type Message struct {
	Kind    Kind      `json:"kind"`
	ID      string    `json:"id,omitempty"`  // unique in the conversation
	Time    time.Time `json:"time,omitzero"` // when it was logged
	Content Content   `json:"content,omitempty"`

	// Topic says what an attachment or a system message is about.
	Topic string `json:"topic,omitempty"`
	// Meta marks a user message or an attachment that skiff wrote. Screens hide it.
	Meta bool `json:"meta,omitempty"`
	// Reply is set on an assistant message.
	Reply *Reply `json:"reply,omitempty"`
	// Labels describe the calls of an assistant message, by their ids. See [Message.Label].
	Labels map[string]Label `json:"labels,omitempty"`
	// Call is set on a tool's result and on the output of a command that the user typed,
	// unless the record was imported or is from an earlier release.
	Call *Call `json:"call,omitempty"`
	// Notice, if set, is the line that a person is shown in place of an attachment.
	Notice string `json:"notice,omitempty"`
	// Effects is set on a tool's result.
	Effects *Effects `json:"effects,omitempty"`
	// Compaction is set on the system message that marks one.
	Compaction *Compaction `json:"compaction,omitempty"`
}

// Content is the blocks of a message or of a tool's result.
type Content []Block

// Text joins the text blocks with line breaks.
func (c Content) Text() string {
	var texts []string
	for _, b := range c {
		if b.Type == TextBlock {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Calls returns the tool calls, in order.
func (c Content) Calls() []Block {
	var calls []Block
	for _, b := range c {
		if b.Type == ToolUseBlock {
			calls = append(calls, b)
		}
	}
	return calls
}
