package agent

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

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

	maxLapses    = 5 // with no call in between
	maxReminders = 8 // in one turn
)

// doneName is the way out of a round in which a reminder demands a call. It is no
// tool, and never joins the conversation.
const doneName = "Done"

// NeedsGuidance reports whether a model is too small to be left to itself. It gets
// simple tools, makes one call at a time, and is corrected when it only talks.
func NeedsGuidance(model provider.Model) bool {
	return model.Parameters > 0 && model.Parameters < smallModel
}

// guidance is what a turn knows of how its model is getting on.
type guidance struct {
	// demand, if set, holds the calls among which the next reply must choose.
	demand []provider.Tool

	lapses    int // since the last call
	rambles   int
	reminders int
	reminded  bool // since the last call

	changed      bool     // a file, in this turn
	unchecked    bool     // no command has run since a file was changed
	failing      bool     // a call has failed, and no change or command has succeeded since
	made         []string // the calls since the last change
	warnedOfTest bool
}

// guide fits a request to a small model, and returns what is to watch the reply, or nil.
func (t *turn) guide(req *provider.Request) *watch {
	g := &t.guidance
	switch {
	case NeedsGuidance(req.Model):
		req.OneCall = true
		req.Temperature = new(smallTemperature)
		req.MustCall = g.demand
		blind := len(onlyReading(req.Tools)) > 0 && !slices.ContainsFunc(req.Messages, hasCall)
		// The user may have asked for a long answer, so each cut raises the limit.
		return &watch{maxProse: firstMaxProse << (2 * g.rambles), tools: req.Tools, blind: blind && g.lapses == 0}
	case req.Model.Local:
		return &watch{}
	}
	return nil
}

func hasCall(m *provider.Message) bool { return len(m.Content.Calls()) > 0 }

// onlyReading returns the tools that can be demanded of a model that chose no call.
func onlyReading(tools []provider.Tool) []provider.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t provider.Tool) bool { return t.Name != "Read" })
}

// vet returns the lapse in a small model's whole reply, if there is one.
func (t *turn) vet(reply *reply) lapse {
	g := &t.guidance
	calls := reply.content.Calls()
	if !NeedsGuidance(t.model()) || len(calls) != 1 {
		return 0
	}
	if slices.Contains(g.made, signature(calls[0])) && g.lapses < 2 {
		return repeatedCall
	}
	writes := t.prepare(calls[0]).access.Writes
	if g.failing && !g.warnedOfTest && slices.ContainsFunc(writes, isTestFile) {
		return editedTest
	}
	if g.lapses < 2 && slices.ContainsFunc(writes, t.isUnread) {
		return editedUnread
	}
	return 0
}

func (t *turn) isUnread(path string) bool {
	real, err := filepath.EvalSymlinks(path)
	_, seen := t.Conversation.Seen(real)
	return err == nil && !seen
}

func signature(call message.Block) string { return call.Name + string(coerce(call.Input, nil)) }

var testFileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^test_|[._-](test|spec)\.\w+$|Tests?\.\w+$`)
})

func isTestFile(path string) bool { return testFileName().MatchString(filepath.Base(path)) }

// correct says what follows a reply that was thrown away for a lapse.
func (t *turn) correct(lapse lapse, req *provider.Request, reply *reply) (message.Transition, error) {
	g := &t.guidance
	g.lapses++
	if g.lapses > maxLapses {
		return "", end(message.Repeating, "the model's reply was of no use %d times in a row; reword the request, or try a larger model", g.lapses)
	}
	switch lapse {
	case looped:
		t.warn("cut short a reply that repeated itself")
		return message.RunawayRetry, t.tell("Your reply repeated itself, so it was thrown away. Take the next small step, or give a short answer.")
	case rambled:
		g.rambles++
		t.warn("cut short a reply that ran on")
		return message.RunawayRetry, t.tell("Your reply ran on, so it was thrown away. If there is work to do, call a tool now. If not, answer briefly.")
	case guessed, editedUnread:
		g.demand = onlyReading(req.Tools)
	case describedCall:
		g.demand = req.Tools
	case repeatedCall:
		name := reply.content.Calls()[0].Name
		g.demand = withDone(slices.DeleteFunc(slices.Clone(req.Tools), func(t provider.Tool) bool { return t.Name == name }))
		return message.GuidedRetry, t.tell(fmt.Sprintf("You have made that %s call already, and nothing has changed since. Take another step.", name))
	case editedTest:
		g.warnedOfTest = true
		g.demand = onlyReading(req.Tools)
		return message.GuidedRetry, t.tell("The test shows a bug in the code that it calls. Read that source file, and fix it there.")
	}
	return message.GuidedRetry, nil
}

func withDone(tools []provider.Tool) []provider.Tool {
	return append(slices.Clip(tools), provider.Tool{Name: doneName, Schema: []byte(`{"type":"object","properties":{},"additionalProperties":false}`)})
}

// isDone reports whether a reply takes the way out that [withDone] gave it.
func (g *guidance) isDone(reply *reply) bool {
	calls := reply.content.Calls()
	offered := len(g.demand) > 0 && g.demand[len(g.demand)-1].Name == doneName
	return offered && len(calls) == 1 && calls[0].Name == doneName
}

// observe takes in a round's calls.
func (g *guidance) observe(calls []*call) {
	g.lapses = 0
	g.reminded = false
	for _, c := range calls {
		if !c.access.ReadOnly && !c.result.IsError {
			g.made = nil
		}
		g.made = append(g.made, signature(c.block))
		switch file := c.result.Effects.File; {
		case c.denied:
			g.reminded = true
		case file != nil && file.Changed:
			g.changed = true
			g.unchecked = true
			g.failing = false
		case c.access.Command != "" && !c.access.ReadOnly:
			g.unchecked = false
			g.failing = c.result.IsError
		case c.result.IsError:
			g.failing = true
		}
	}
}

// remind returns what to tell a small model that stops with its work evidently
// undone, or "". The user may have wanted no change, so the model has the last word.
func (t *turn) remind() string {
	g := &t.guidance
	tools := t.Conversation.Facts().Prefix.Tools
	if !NeedsGuidance(t.model()) || len(onlyReading(tools)) == 0 || g.reminded || g.reminders >= maxReminders {
		return ""
	}
	var text string
	switch {
	case g.unchecked:
		text = "Check your change: run the tests now. If there are none, call " + doneName + "."
	case g.failing:
		text = "It still fails. Go on: Read the source file, or change it with Edit. If the user wanted no change, call " + doneName + "."
	case !g.changed && codeInProse().MatchString(t.result.Text):
		text = "No file has changed yet. Make the change now with Edit. If the user wanted no change, call " + doneName + "."
	default:
		return ""
	}
	g.reminders++
	g.reminded = true
	g.demand = withDone(tools)
	return text
}
