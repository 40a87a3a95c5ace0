package openai

import (
	"regexp"
	"slices"
	"sync"

	"github.com/skiff/skiff/provider"
)

const (
	// maxCallOpening is how much may come before a call's arguments.
	maxCallOpening = 256
	// maxTrailer is how much may follow them: enough to close a brace, a tag and a fence.
	maxTrailer = 32
)

// A jsonCall reads a call with which a reply's text opens, as {"name": …, "arguments": …}.
type jsonCall struct {
	tools       []provider.Tool
	addFragment func(*fragment)

	arguments nesting
	trailer   int
}

var jsonCallOpening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:<\w+>)?\s*\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"arguments"\s*:\s*\{`)
})

// beginCall starts a call, and reports true, if the text that is held has come to its arguments.
func (s *prefixScanner) beginCall() bool {
	match := jsonCallOpening().FindStringSubmatch(s.held.String())
	if match == nil || !slices.ContainsFunc(s.jsonCall.tools, func(t provider.Tool) bool { return t.Name == match[1] }) {
		return false
	}
	s.state = calling
	s.jsonCall.addFragment(&fragment{Function: function{Name: match[1]}})
	s.writeArguments(s.take()[len(match[0])-len("{"):])
	return true
}

// writeArguments passes on a call's arguments, and drops what follows them.
func (s *prefixScanner) writeArguments(text string) {
	c := s.jsonCall
	end := 0
	for ; s.state == calling && end < len(text); end++ {
		c.arguments.scan(text[end : end+1])
		if c.arguments.closed {
			s.state = called
		}
	}
	if end > 0 {
		c.addFragment(&fragment{Function: function{Arguments: looseJSON(text[:end])}})
	}
	c.trailer += len(text[end:])
}

// writesPastCall reports whether the model writes on after its call, as if it had run.
func (s *prefixScanner) writesPastCall() bool {
	return s.jsonCall != nil && s.jsonCall.trailer > maxTrailer
}
