package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const tooEarly = "That was not taken as an answer. Please answer now: "

// A dumbQuestion is a question that a [dumbTerminal] asks, with the answers so far.
type dumbQuestion struct {
	message.Question
	chosen  []string
	printed time.Time
}

// printQuestion prints the first question, or its next choice.
func (t *dumbTerminal) printQuestion() {
	q := &t.queue[0]
	q.printed = t.opts.Now()
	t.printer.Note(t.printer.Asker(q.Question, t.session.Tasks()))
	switch {
	case q.Plan != nil:
		t.printer.Markdown(q.Plan.Text)
		t.flush("Start on this plan? yes, or say what to change: ")
	case q.Consent != nil:
		t.printer.Text(styled.Reveal(q.Tool + ": " + q.Consent.Reason))
		gjson.ParseBytes(q.Input).ForEach(func(name, value gjson.Result) bool {
			t.printer.Text(styled.Reveal("  " + name.String() + ": " + value.String()))
			return true
		})
		t.flush("Allow it once? yes, no, or say what to do instead: ")
	default:
		choice := q.Choices[len(q.chosen)]
		t.printer.Text(choice.Question)
		for i, option := range choice.Options {
			t.printer.Text(fmt.Sprintf("  %d %s  %s", i+1, option.Label, option.Description))
		}
		t.flush("A number, or your own words: ")
	}
}

func (t *dumbTerminal) reply(line string) {
	q := &t.queue[0]
	var answer message.Answer
	switch {
	case line == "" || t.opts.Now().Sub(q.printed) < keyDelay:
		t.flush(tooEarly)
		return
	case len(q.Choices) > 0:
		q.chosen = append(q.chosen, labels(line, q.Choices[len(q.chosen)]))
		if len(q.chosen) < len(q.Choices) {
			t.printQuestion()
			return
		}
		answer = message.Answer{Allow: true, Chosen: q.chosen}
	case isYes(line):
		answer.Allow = true
	case !strings.EqualFold(line, "no") && !strings.EqualFold(line, "n"):
		answer.Note = line
	}
	t.warn(t.session.Answer(q.ID, answer))
	t.dropQuestion(q.ID)
}

func (t *dumbTerminal) dropQuestion(id string) {
	if i := slices.IndexFunc(t.queue, func(q dumbQuestion) bool { return q.ID == id }); i >= 0 {
		t.queue = slices.Delete(t.queue, i, i+1)
		if i == 0 && len(t.queue) > 0 {
			t.printQuestion()
		}
	}
}

// labels turns a line of numbers into the options that they stand for.
func labels(line string, choice message.Choice) string {
	var picked []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(choice.Options) {
			return line
		}
		picked = append(picked, choice.Options[n-1].Label)
	}
	return strings.Join(picked, ", ")
}

func isYes(line string) bool { return strings.EqualFold(line, "yes") || strings.EqualFold(line, "y") }
