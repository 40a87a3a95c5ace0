package openai

import (
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
)

const (
	thinkOpen, thinkClose = "<think>", "</think>"
	// maxUndecided bounds the text that is looked at again with each piece.
	maxUndecided = 128
)

type openingState int

const (
	undecided openingState = iota
	thinking               // inside <think>
	holding                // the text may be a call
	calling                // inside the arguments of a call written as JSON
	called                 // after them
	passing
)

// An opening holds back the start of a reply's text until it is clear whether
// that is prose, reasoning in tags, or a call written as text.
type opening struct {
	say, think func(string)
	mayCall    bool
	// jsonCall, if set, takes a call in JSON as it arrives, and not only once the
	// whole reply has turned out to be one.
	jsonCall *jsonCall

	state   openingState
	held    strings.Builder
	thought bool
}

func (o *opening) write(text string) {
	switch o.state {
	case passing:
		o.say(text)
	case holding:
		o.held.WriteString(text)
		o.hold()
	case calling, called:
		o.writeArguments(text)
	case thinking:
		o.writeThought(o.take() + text)
	case undecided:
		if o.thought && o.held.Len() == 0 {
			text = strings.TrimLeft(text, "\r\n")
		}
		o.held.WriteString(text)
		o.decide()
	}
}

func (o *opening) decide() {
	text := strings.TrimLeft(o.held.String(), space)
	likely, unsure := startsCall(text)
	switch {
	case !o.thought && strings.HasPrefix(text, thinkOpen):
		o.state, o.thought = thinking, true
		o.held.Reset()
		o.writeThought(text[len(thinkOpen):])
	case o.mayCall && likely:
		o.state = holding
		o.hold()
	case o.held.Len() < maxUndecided && (o.mayCall && unsure || strings.HasPrefix(thinkOpen, text)):
	default:
		o.state = passing
		o.say(o.take())
	}
}

// hold keeps back text that may be a call. Nothing can cut short what is held, so it
// gives up on text that runs on.
func (o *opening) hold() {
	switch {
	case o.jsonCall != nil && o.beginCall():
	case o.jsonCall != nil && o.held.Len() > maxCallOpening, plain.EndsInLoop(o.held.String(), plain.LoopBytes):
		o.release()
	}
}

func (o *opening) writeThought(text string) {
	if thought, rest, closed := strings.Cut(text, thinkClose); closed {
		o.think(thought)
		o.state = undecided
		o.write(rest)
		return
	}
	if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(thinkClose, text[i:]) {
		o.held.WriteString(text[i:])
		text = text[:i]
	}
	o.think(text)
}

// release passes on what is held, as it is no call.
func (o *opening) release() {
	if text := o.take(); o.state == thinking {
		o.think(text)
	} else if strings.Trim(text, space) != "" {
		o.say(text)
	}
	o.state = passing
}

func (o *opening) take() string {
	defer o.held.Reset()
	return o.held.String()
}
