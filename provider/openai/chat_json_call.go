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
	tools  []provider.Tool
	absorb func(*fragment)

	arguments nesting
	trailer   int
}

var jsonCallOpening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:<\w+>)?\s*\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"arguments"\s*:\s*\{`)
})

// beginCall starts a call, and reports true, if the text that is held has come to its arguments.
func (o *opening) beginCall() bool {
	match := jsonCallOpening().FindStringSubmatch(o.held.String())
	if match == nil || !slices.ContainsFunc(o.jsonCall.tools, func(t provider.Tool) bool { return t.Name == match[1] }) {
		return false
	}
	o.state = calling
	o.jsonCall.absorb(&fragment{Function: function{Name: match[1]}})
	o.writeArguments(o.take()[len(match[0])-len("{"):])
	return true
}

// writeArguments passes on a call's arguments, and drops what follows them.
func (o *opening) writeArguments(text string) {
	c := o.jsonCall
	end := 0
	for ; o.state == calling && end < len(text); end++ {
		c.arguments.scan(text[end : end+1])
		if c.arguments.closed {
			o.state = called
		}
	}
	if end > 0 {
		c.absorb(&fragment{Function: function{Arguments: looseJSON(text[:end])}})
	}
	c.trailer += len(text[end:])
}

// inventsResult reports whether the model writes on after its call, as if it had run.
func (o *opening) inventsResult() bool {
	return o.jsonCall != nil && o.jsonCall.trailer > maxTrailer
}
