// Package provider is the extension point for model services. It also holds
// what all of them share: the catalogue of models and the kinds of error.
package provider

import (
	"context"
	"encoding/json"
	"iter"
	"sync/atomic"

	"github.com/skiff/skiff/message"
)

// A Provider streams one model reply. It must be safe for concurrent use.
type Provider interface {
	// Name is recorded with each reply, so that signed and opaque blocks go
	// back only to the provider that made them.
	Name() string

	// Stream makes one attempt and yields its deltas in order. Only
	// [message.BlockEnd] and [message.ReplyEnd] are required; the others let
	// screens show the reply as it grows. An error ends the sequence, and is
	// retried if it is an [*Error] that says so. Stopping early releases the
	// connection.
	Stream(ctx context.Context, req *Request) iter.Seq2[message.Delta, error]
}

// A Lister is a [Provider] whose service can say what it offers.
type Lister interface {
	// Models lists the models that can hold a conversation. What the service does
	// not say of one is zero.
	Models(ctx context.Context) ([]Model, error)
	// Window returns the window that a model is loaded with, or 0 if that is not
	// known yet.
	Window(ctx context.Context, id string) (int, error)
}

// A Describer is a [Provider] whose service can say more of one model than its
// window. It is asked before the first request to a model that the catalogue lacks.
type Describer interface {
	// Describe returns what the service says of a model. What it does not say is
	// zero. A local server may have to load the model first.
	Describe(ctx context.Context, id string) (Model, error)
}

// A Request is valid as it stands: it starts with the user, every call has its
// result, no block is blank and all text is UTF-8. A provider must not change it.
type Request struct {
	Model  Model
	System []string // the system prompt, in parts
	Tools  []Tool
	// Messages may repeat a role; neighbours of one role are one turn.
	Messages []*Message
	// CachePoints are the indexes of up to three user messages at whose end a
	// provider with explicit caching should put a marker, in rising order.
	CachePoints []int
	// CacheKey is the same for the requests of one conversation, or empty.
	CacheKey string

	MaxTokens int // the limit on the reply
	// Effort is empty for the model's default. A provider sends the nearest
	// level that the model has.
	Effort   Effort
	Thinking Thinking
	// TaskBudget tells the model how many tokens the whole task should take, or
	// is 0. It is advice, and goes only to a model that takes it.
	TaskBudget int

	// Temperature is nil for the server's own.
	Temperature *float64
	// MustCall, if set, asks for a reply that is one call to one of these tools. They
	// need not be among Tools. Only a local server can enforce it.
	MustCall []Tool
	// OneCall asks for at most one call in the reply.
	OneCall bool

	// Warn, if set, tells the user of something that the provider did about the
	// request, such as leaving out a field that the server refuses.
	Warn func(text string)
}

// A Tool is what the model is told about a tool.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	// Grammar, if set, is a Lark grammar for a tool whose input is the one string
	// "input". A provider may then let the model write that string as plain text.
	Grammar string `json:"-"`
}

// An Effort is how hard the model should work.
type Effort string

// The levels of effort, lowest first.
const (
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
	EffortXHigh  Effort = "xhigh"
	EffortMax    Effort = "max"
)

// Thinking is the user's wish about reasoning. A provider comes as near to it
// as the model allows. The zero value lets the model think as it sees fit.
type Thinking struct {
	Off bool // as little as the model allows
	// Budget caps the thinking tokens on models that take a cap.
	Budget int
}

// A Message is one immutable piece of a request. The same value appears in
// request after request, so a provider need encode it only once.
type Message struct {
	Role    message.Kind // [message.User] or [message.Assistant]
	Content message.Content

	encoded atomic.Pointer[encoding]
}

type encoding struct {
	format string
	data   []byte
}

// Encoded returns encode(m), calling it only if m was last encoded in another
// format or not at all. The caller must not change the bytes.
func (m *Message) Encoded(format string, encode func(*Message) ([]byte, error)) ([]byte, error) {
	if e := m.encoded.Load(); e != nil && e.format == format {
		return e.data, nil
	}
	data, err := encode(m)
	if err == nil {
		m.encoded.Store(&encoding{format, data})
	}
	return data, err
}
