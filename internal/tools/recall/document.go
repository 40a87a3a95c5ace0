package recall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
)

// A longer line counts as several, so that every part of it can be paged to. Two
// pieces fit the cap on a result in the smallest window.
const maxLine = 800

// A document is a record as plain text.
type document struct {
	id, source string
	text       string
	media      message.Content
	// echo marks Recall's own result, in which every search would find itself.
	echo bool
}

// newDocument notes in tools the name behind each call, for its result's title.
func newDocument(id string, m message.Message, tools map[string]string) *document {
	d := &document{id: id, source: "notice"}
	switch {
	case m.Kind == message.Assistant:
		d.source = "you"
	case m.Kind == message.User && !m.Meta:
		d.source = "the user"
	}
	var texts []string
	for _, b := range m.Content {
		content := message.Content{b}
		switch b.Type {
		case message.ToolUseBlock:
			tools[b.CallID] = b.Name
			if b.Name != Name {
				texts = append(texts, describeCall(b))
			}
		case message.ToolResultBlock:
			content = b.Content
			d.source = "result of " + cmp.Or(tools[b.CallID], "a call")
			d.echo = tools[b.CallID] == Name
			delete(tools, b.CallID)
		}
		for _, b := range content {
			if b.Source != nil {
				d.media = append(d.media, b)
				texts = append(texts, "["+b.Source.MediaType+"]")
			} else if b.Type == message.TextBlock {
				texts = append(texts, b.Text)
			}
		}
	}
	d.text = strings.Join(texts, "\n")
	return d
}

// describeCall shows strings as they are, since escaped code is hard to search.
func describeCall(call message.Block) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(call.Input, &fields) // an input is always an object
	lines := []string{"Call of " + call.Name}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text := string(fields[key])
		_ = json.Unmarshal(fields[key], &text) // any other value stays JSON
		lines = append(lines, key+": "+text)
	}
	return strings.Join(lines, "\n")
}

func (d *document) title() string { return fmt.Sprintf("[id %s, %s]", d.id, d.source) }

// lines returns pieces that join to the text, and at least one.
func (d *document) lines() (lines []string) {
	for line := range strings.Lines(cmp.Or(d.text, "(no text)")) {
		for len(line) > maxLine {
			piece := cmp.Or(plain.Head(line, maxLine), line[:maxLine])
			lines = append(lines, piece)
			line = line[len(piece):]
		}
		lines = append(lines, line)
	}
	return lines
}
