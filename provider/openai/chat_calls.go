package openai

import (
	"cmp"

	"github.com/skiff/skiff/message"
)

// A fragment is a piece of a call. Servers omit, repeat or vary any of its fields.
type fragment struct {
	Index    *int         `json:"index"`
	ID       string       `json:"id"`
	Function function     `json:"function"`
	Extra    extraContent `json:"extra_content"`
}

type function struct {
	Name      string    `json:"name"`
	Arguments looseJSON `json:"arguments"`
}

type call struct {
	*part
	index     *int
	id        string // as the server gave it
	signature string
	nesting   nesting
	// follows is an earlier, complete call of the same name and index. This one may
	// only be a repeat of it.
	follows *call
}

// A callSet puts the calls of one reply together.
type callSet struct {
	out     *emitter
	list    []*call
	byIndex map[int]*call
	byID    map[string]*call
}

func newCallSet(out *emitter) callSet {
	return callSet{out: out, byIndex: map[int]*call{}, byID: map[string]*call{}}
}

func (s *callSet) addFragment(f *fragment) {
	c := s.candidate(f)
	name := f.Function.Name
	switch {
	case c == nil:
		c = s.begin(f)
	case name == "", name == c.block.Name && !c.nesting.closed:
	case c.block.Name == "", f.ID == "" && c.id != "" && c.text.Len() == 0 && !c.started:
		c.block.Name += name
	case name == c.block.Name:
		earlier := c
		c = s.begin(f)
		c.follows = earlier
	default:
		c = s.begin(f)
	}
	c.signature = cmp.Or(f.Extra.Google.Signature, c.signature)
	if c.done {
		return
	}
	if !c.started {
		c.block.CallID = cmp.Or(c.block.CallID, f.ID)
	}
	c.text.WriteString(string(f.Function.Arguments))
	c.nesting.scan(string(f.Function.Arguments))
	c.held = c.block.Name == "" || c.text.Len() == 0 || c.follows != nil && c.follows.id == c.id
}

// candidate returns the call that f would continue, or nil.
func (s *callSet) candidate(f *fragment) *call {
	if c := s.byID[f.ID]; c != nil && (f.Index == nil || c.index != nil && *c.index == *f.Index) {
		return c
	}
	if f.Index != nil {
		if c := s.byIndex[*f.Index]; c != nil || f.ID != "" || f.Function.Name != "" {
			return c
		}
	}
	return s.last()
}

func (s *callSet) last() *call {
	if len(s.list) == 0 {
		return nil
	}
	return s.list[len(s.list)-1]
}

func (s *callSet) begin(f *fragment) *call {
	// The earlier call may start to run, unless more of it is still to come.
	if last := s.last(); last != nil && last.nesting.closed && !last.held {
		last.done = true
	}
	c := &call{part: s.out.add(message.ToolUseBlock), index: f.Index, id: f.ID}
	c.block.Name = f.Function.Name
	s.list = append(s.list, c)
	if f.Index != nil {
		s.byIndex[*f.Index] = c
	}
	if f.ID != "" {
		s.byID[f.ID] = c
	}
	return c
}

// end drops empty and repeated calls, and returns the signatures of the rest.
func (s *callSet) end() (signatures []string) {
	for _, c := range s.list {
		arguments := c.text.String()
		if c.follows == nil {
			c.dropped = c.block.Name == "" && arguments == ""
		} else if arguments == "" || c.id == c.follows.id && arguments == c.follows.text.String() {
			c.dropped = true
			c.follows.signature = cmp.Or(c.follows.signature, c.signature)
		}
	}
	for _, c := range s.list {
		if !c.dropped {
			signatures = append(signatures, c.signature)
		}
	}
	return signatures
}

// nesting follows JSON as it arrives, to tell when an object has closed.
type nesting struct {
	depth                   int
	quoted, escaped, closed bool
}

func (n *nesting) scan(text string) {
	for _, c := range []byte(text) {
		switch {
		case n.escaped:
			n.escaped = false
		case c == '"':
			n.quoted = !n.quoted
		case n.quoted:
			n.escaped = c == '\\'
		case c == '{':
			n.depth++
			n.closed = false
		case c == '}':
			n.depth--
			n.closed = n.depth <= 0
		}
	}
}
