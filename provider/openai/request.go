package openai

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/skiff/skiff/internal/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const paragraph = "\n\n"

// What stands in for files that a server cannot take.
const (
	noImage = "(An image was left out: this model cannot see images.)"
	noPDF   = "(A PDF was left out: this model cannot read PDFs. Extract its text with a command such as pdftotext.)"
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
	_ = wire.WriteJSON(&l.Buffer, v) // strings, and JSON that has been parsed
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
}

// encodeBody returns head with the conversation added to the list that ends it.
func (p *Provider) encodeBody(head any, messages []*provider.Message, l layout) ([]byte, error) {
	var buf bytes.Buffer
	if err := wire.WriteJSON(&buf, head); err != nil {
		return nil, err
	}
	buf.Truncate(buf.Len() - len("]}"))

	encoded, size := make([][]byte, len(messages)), 0
	for i, m := range messages {
		encoded[i], _ = m.Encoded(p.format, l.encode) // which cannot fail
		size += len(encoded[i]) + len(l.userOpen) + len(l.textOpen)
	}
	buf.Grow(size)
	for start, end := 0, 0; start < len(messages); start = end {
		for end < len(messages) && messages[end].Role == messages[start].Role {
			end++
		}
		turn := encoded[start:end]
		if len(turn) > 1 && messages[start].Role == message.Assistant { // rare, and so not kept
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

// writeTurn writes the items first, since nothing may come between the results
// of one reply, and then one message, since templates insist that roles alternate.
func (l layout) writeTurn(buf *bytes.Buffer, turn [][]byte) {
	var parts [][]byte
	plain := l.plainText
	for _, encoded := range turn {
		for line := range bytes.Lines(encoded) {
			if line = line[:len(line)-1]; line[0] == itemLine {
				separate(buf)
				buf.Write(line[1:])
			} else {
				parts, plain = append(parts, line), plain && line[0] == textLine
			}
		}
	}
	if len(parts) == 0 {
		return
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

// asText returns the text of a block that goes as text, or a note in place of a
// file that the server cannot take. It is false for any other file.
func (p *Provider) asText(b message.Block) (text string, ok bool) {
	switch {
	case b.Source == nil:
		return b.Text, true
	case b.Type == message.ImageBlock:
		return noImage, p.quirks.noImages
	}
	return noPDF, !p.quirks.takesPDFs && (p.protocol != Responses || p.server != Generic)
}

// splitResult returns the text of a result, and its files. Neither protocol can
// mark a failure, so the text does.
func (p *Provider) splitResult(result message.Block) (text string, files message.Content) {
	var texts []string
	for _, b := range result.Content {
		if text, ok := p.asText(b); ok {
			texts = append(texts, text)
		} else {
			files = append(files, b)
		}
	}
	text = strings.Join(texts, "\n")
	if result.IsError && !strings.HasPrefix(text, "Error") {
		text = "Error: " + text
	}
	return text, files
}

const pdfName = "document.pdf"

func dataURL(s *message.Source) string {
	return "data:" + s.MediaType + ";base64," + base64.StdEncoding.EncodeToString(s.Data)
}

func argumentsOf(call message.Block) string { return cmp.Or(string(call.Input), "{}") }

// effortFor returns the level to ask for, if any. With guess, a model that the
// catalogue lacks is taken to have the usual three.
func effortFor(req *provider.Request, guess bool) provider.Effort {
	model := req.Model
	if len(model.Efforts) == 0 && guess {
		model.Efforts = []provider.Effort{provider.EffortLow, provider.EffortMedium, provider.EffortHigh}
	}
	if req.Thinking.Off {
		return model.NearestEffort(provider.EffortLow)
	}
	return model.NearestEffort(req.Effort)
}
