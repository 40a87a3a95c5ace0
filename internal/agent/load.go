package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// load adds to the news what a call has brought into the conversation for good:
// its own texts, and the instruction files near one that it read.
func (t *turn) load(c *call) {
	texts := c.result.Loaded
	if file := c.result.Effects.File; file != nil && !file.Changed && t.Nearby != nil && len(c.access.Reads) > 0 {
		known := t.Conversation.Facts().Loaded
		texts = append(texts, slices.DeleteFunc(t.Nearby(c.access.Reads[0]), func(l message.Loaded) bool { return slices.Contains(known, l) })...)
	}
	for _, l := range texts {
		if !slices.ContainsFunc(t.news, func(r transcript.Record) bool { return r.Loaded == l.Name && r.Content[1].Text == l.Text }) {
			t.news = append(t.news, transcript.Load(l))
		}
	}
}

// Try makes a call on behalf of a command or skill, under the same hooks and
// permissions as the model's own. Nothing of it is logged.
func (a *Agent) Try(ctx context.Context, name string, input json.RawMessage) (string, error) {
	t := &turn{Agent: a}
	c := t.prepare(message.Block{Name: name, CallID: a.Conversation.NewID(), Input: input})
	if !c.result.IsError {
		t.authorize(ctx, c)
	}
	t.run(ctx, c)
	text := c.capped(c.result.Content).Text()
	if c.result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}
