package openai

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// The encoding of a message is a list of lines: a letter, and then JSON. That lets
// the neighbours of one role become one turn without being encoded again.
const (
	itemLine = 'i' // a whole message or item
	textLine = 't' // a string, for the user's message that ends the turn
	partLine = 'p' // any other part of that message
)

type lines struct{ bytes.Buffer }

func (l *lines) add(letter byte, v any) {
	l.WriteByte(letter)
	_ = jsonc.Write(&l.Buffer, v) // v holds only strings and valid JSON.
	l.WriteByte('\n')
}

// A layout is how a protocol writes a conversation.
type layout struct {
	encodeUser, encodeReply func(*lines, message.Content)
	// userOpen opens a user's message up to its content, and textOpen a part up to
	// its text.
	userOpen, textOpen string
	// plainText means that text alone is sent as a string, which every server takes.
	plainText bool
	// marker, if set, is the cache_control for the end of each cache point.
	marker []byte
	// filler, if set, is a message to put between results and the user's words.
	filler string
}

// encodeBody returns head with the conversation added to the list that ends it.
func (e *encoder) encodeBody(head any, l layout) ([]byte, error) {
	var buf bytes.Buffer
	if err := jsonc.Write(&buf, head); err != nil {
		return nil, err
	}
	buf.Truncate(buf.Len() - len("]}"))

	messages := e.req.Messages
	// The format names all that the encoding of a message depends on.
	format := fmt.Sprintf("%s for %s with %x", e.protocol, e.server, e.rules)
	encoded := make([][]byte, len(messages))
	size := 0
	for i, m := range messages {
		encoded[i], _ = m.Encoded(format, l.encode) // Encoding cannot fail.
		if l.marker != nil && slices.Contains(e.req.CachePoints, i) {
			encoded[i] = l.mark(encoded[i])
		}
		size += len(encoded[i]) + len(l.userOpen) + len(l.textOpen)
	}
	buf.Grow(size)
	for start, end := 0, 0; start < len(messages); start = end {
		for end < len(messages) && messages[end].Role == messages[start].Role {
			end++
		}
		turn := encoded[start:end]
		if len(turn) > 1 && messages[start].Role == message.Assistant { // This is rare, so it is not cached.
			joined := &provider.Message{Role: message.Assistant}
			for _, m := range messages[start:end] {
				joined.Content = append(joined.Content, m.Content...)
			}
			whole, _ := l.encode(joined)
			turn = [][]byte{whole}
		}
		l.writeTurn(&buf, turn)
	}
	buf.WriteString("]}")
	if extra := e.req.Model.ExtraBody; extra != nil {
		return wire.AddFields(buf.Bytes(), extra)
	}
	return buf.Bytes(), nil
}

func (l layout) encode(m *provider.Message) ([]byte, error) {
	var out lines
	if m.Role == message.Assistant {
		l.encodeReply(&out, m.Content)
	} else {
		l.encodeUser(&out, m.Content)
	}
	return out.Bytes(), nil
}

// mark returns a copy of a message's encoding with the cache marker on its last line.
// A result is marked as a whole, since Claude refuses a marker inside one.
func (l layout) mark(encoded []byte) []byte {
	if len(encoded) == 0 {
		return nil
	}
	start := bytes.LastIndexByte(encoded[:len(encoded)-1], '\n') + 1
	last := encoded[start : len(encoded)-1]
	open := last[:len(last)-len("}")]
	if last[0] == textLine {
		open = slices.Concat([]byte{partLine}, []byte(l.textOpen), last[1:])
	}
	return slices.Concat(encoded[:start], open, []byte(`,"cache_control":`), l.marker, []byte("}\n"))
}

// writeTurn writes the items first, since nothing may come between the results
// of one reply, and then one message, since templates insist that roles alternate.
func (l layout) writeTurn(buf *bytes.Buffer, turn [][]byte) {
	var parts [][]byte
	plain := l.plainText
	hasItems := false
	for _, encoded := range turn {
		for line := range bytes.Lines(encoded) {
			line = line[:len(line)-1]
			if line[0] == itemLine {
				separate(buf)
				buf.Write(line[1:])
				hasItems = true
			} else {
				parts = append(parts, line)
				plain = plain && line[0] == textLine
			}
		}
	}
	if len(parts) == 0 {
		return
	}
	if hasItems && l.filler != "" {
		separate(buf)
		buf.WriteString(l.filler)
	}
	separate(buf)
	buf.WriteString(l.userOpen)
	if plain {
		joinTexts(buf, parts)
	} else {
		l.writeParts(buf, parts)
	}
	buf.WriteString("}")
}

func joinTexts(buf *bytes.Buffer, texts [][]byte) {
	joint := `"`
	for _, line := range texts {
		buf.WriteString(joint)
		buf.Write(line[len(`t"`) : len(line)-len(`"`)])
		joint = `\n\n`
	}
	buf.WriteString(`"`)
}

func (l layout) writeParts(buf *bytes.Buffer, parts [][]byte) {
	buf.WriteString("[")
	for _, line := range parts {
		separate(buf)
		if line[0] == textLine {
			buf.WriteString(l.textOpen)
			buf.Write(line[1:])
			buf.WriteString("}")
		} else {
			buf.Write(line[1:])
		}
	}
	buf.WriteString("]")
}

// separate prepares the list with which buf ends for another element.
func separate(buf *bytes.Buffer) {
	if !bytes.HasSuffix(buf.Bytes(), []byte("[")) {
		buf.WriteString(",")
	}
}
