package agent

import (
	"slices"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	// smallModel is the number of parameters under which a model needs guidance.
	smallModel = 10e9
	// smallTemperature replaces the 0.8 or 1 of local servers, at which a small
	// model invents names and miscopies code.
	smallTemperature = 0.2
	// firstMaxProse is the bytes of text at which a small model's reply is first cut.
	firstMaxProse = 3000
	// maxSteered is how many calls are demanded of a model while its work keeps failing.
	maxSteered = 20
)

// doneName is the way out of a round that demands a call. It is no tool, and never
// joins the conversation.
const doneName = "Done"

// NeedsGuidance reports whether a model is too small to be left to itself. It gets
// simple tools, makes one call at a time, and is corrected when it only talks.
func NeedsGuidance(model provider.Model) bool {
	return model.Parameters > 0 && model.Parameters < smallModel
}

// guidance is what a turn knows of how a local model is getting on.
type guidance struct {
	changed   bool     // A file has changed in this turn.
	unchecked bool     // No command has run since a file changed.
	failing   bool     // A call has failed, and no change or command has succeeded since.
	released  bool     // The model may stop, as it has called Done or been denied.
	made      []string // These calls have been made since anything changed.

	lapses       int // These are the lapses since the last call.
	rambles      int
	testEdits    int
	talksTooMuch bool // The model has written prose where a call was due.
	steered      int  // These are the calls demanded since the work last succeeded.
	hint         string

	// demand, if set, holds the calls among which the next reply must choose.
	demand []provider.Tool
	// answer is a reply that seemed to come too early. It stands if the model calls Done.
	answer *reply
}

// observe takes in a round's calls.
func (g *guidance) observe(calls []*call) {
	g.lapses = 0
	g.released = false
	g.answer = nil
	for _, c := range calls {
		if !c.access.ReadOnly && !c.result.IsError {
			g.made = nil
		}
		g.made = append(g.made, signature(c.block))
		switch file := c.result.Effects.File; {
		case c.denied:
			g.released = true
		case file != nil && file.Changed:
			g.changed = true
			g.unchecked = true
			g.failing = false
		case c.access.Command != "" && !c.access.ReadOnly:
			g.unchecked = false
			g.failing = c.result.IsError
		case c.result.IsError && !c.access.ReadOnly:
			g.failing = true
		}
	}
	if !g.isUnfinished() {
		g.steered = 0
	}
}

func (g *guidance) isUnfinished() bool { return (g.unchecked || g.failing) && !g.released }

// steer demands the next call of a model that would only talk, while its work is
// evidently unfinished. The user may have wanted no change, so Done is always a choice.
func (t *turn) steer() error {
	g := &t.guidance
	if !g.talksTooMuch || g.demand != nil || !g.isUnfinished() && g.answer == nil || !NeedsGuidance(t.model()) {
		return nil
	}
	g.steered++
	if g.steered > maxSteered {
		return end(message.Repeating, "the model's work still fails after %d more calls; use --continue to give it a hint, or try a larger model", maxSteered)
	}
	g.demand = withDone(t.Conversation.Facts().Prefix.Tools)
	hint := "No file has changed yet. If the user asked for a change, make it now. If they only asked a question, call " + doneName + "."
	if g.unchecked {
		hint = "Check your change: run the tests now. If there are none, call " + doneName + "."
	} else if g.failing {
		hint = "It fails. Read the source file, then correct it with Edit. If the user asked for no change, call " + doneName + "."
	}
	if hint == g.hint {
		return nil
	}
	g.hint = hint
	return t.tell(hint)
}

// guide fits a request to a small model. It returns what is to watch the reply, or nil.
func (t *turn) guide(req *provider.Request) *watch {
	g := &t.guidance
	demand := g.demand
	g.demand = nil
	switch {
	case NeedsGuidance(req.Model):
		req.OneCall = true
		req.Temperature = new(smallTemperature)
		req.MustCall = demand
		blind := canRead(req) && g.lapses == 0 && !slices.ContainsFunc(req.Messages, hasCall)
		// The user may have asked for a long answer, so each cut raises the limit.
		return &watch{maxProse: firstMaxProse << (2 * g.rambles), tools: req.Tools, blind: blind}
	case req.Model.Local:
		return &watch{}
	}
	return nil
}

func hasCall(m *provider.Message) bool { return len(m.Content.Calls()) > 0 }

// canRead tells work on a project from the other uses that a program may have for a model.
func canRead(req *provider.Request) bool { return len(only(req.Tools, "Read")) > 0 }

func only(tools []provider.Tool, names ...string) []provider.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t provider.Tool) bool { return !slices.Contains(names, t.Name) })
}

func withDone(tools []provider.Tool) []provider.Tool {
	const noInput = `{"type":"object","properties":{},"additionalProperties":false}`
	return append(slices.Clip(tools), provider.Tool{Name: doneName, Schema: []byte(noInput)})
}
