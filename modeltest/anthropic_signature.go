package modeltest

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/skiff/skiff/message"
)

// A history is what a signature covers: all that comes before its block.
//
// Thinking is kept apart from the other content, because the oldest thinking
// may be dropped. A signature names the thinking block just before its own, and
// says how many there were. So what remains can only be the latest part of what
// the model saw: a gap breaks a link, and a restored block is one too many.
type history struct {
	content       digest // of the tools, the system prompt and every block but thinking
	lastThinking  digest
	thinkingCount uint32
}

// A signedState is the decoded form of a signature. It holds no secret.
type signedState struct {
	Content, LastThinking [12]byte
	ThinkingCount         uint32
	Check                 [12]byte // of the fields above and the block's text
}

func (s signedState) signature(text string) string {
	fields, _ := binary.Append(nil, binary.BigEndian, s)
	fields = fields[:len(fields)-len(s.Check)]
	check := digestOf(string(fields), text)
	return base64.StdEncoding.EncodeToString(append(fields, check[:len(s.Check)]...))
}

// decodeSignature reports false if the block's signature or text is damaged.
func decodeSignature(b *block) (s signedState, intact bool) {
	data, err := base64.StdEncoding.DecodeString(b.Signature)
	if err == nil {
		_, err = binary.Decode(data, binary.BigEndian, &s)
	}
	return s, err == nil && s.signature(b.Text) == b.Signature
}

func (h *history) signedState() signedState {
	return signedState{Content: [12]byte(h.content[:]), LastThinking: [12]byte(h.lastThinking[:]), ThinkingCount: h.thinkingCount}
}

func (h *history) sign(text string) string { return h.signedState().signature(text) }

func (h *history) matches(signed signedState) bool {
	now := h.signedState()
	return now.Content == signed.Content &&
		(now.ThinkingCount == 0 || now.LastThinking == signed.LastThinking && now.ThinkingCount <= signed.ThinkingCount)
}

func (h *history) add(b *block) {
	if b.IsThinking() {
		h.lastThinking = b.digest
		h.thinkingCount++
	} else {
		h.content = h.content.then(b.digest)
	}
}

// addReply adds a block as a client will send it back, and returns its tokens.
func (h *history) addReply(b message.Block) int {
	if raw := b.Raw; raw != nil {
		_ = b.UnmarshalJSON(raw) // it may be of a known type
	}
	m := measureBlock(message.Assistant, b)
	if b.Type != message.TextBlock || strings.TrimSpace(b.Text) != "" { // blank text cannot come back
		h.add(&block{Block: b, measure: m})
	}
	return m.tokens
}

// checkSignatures walks the whole prompt, and leaves its end in p.history.
func (p *prompt) checkSignatures() *refusal {
	h := &p.history
	var offered []digest
	deferred := map[string]digest{}
	for _, t := range p.tools {
		if t.Deferred {
			deferred[t.Name] = t.digest
		} else {
			offered = append(offered, t.digest)
		}
	}
	slices.SortFunc(offered, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	for _, d := range offered {
		h.content = h.content.then(d)
	}
	for i := range p.system {
		h.add(&p.system[i])
	}
	for at, b := range p.blocks() {
		if b.Type == message.ThinkingBlock {
			switch signed, intact := decodeSignature(b); {
			case !intact:
				return at.invalid("Invalid `signature` in `thinking` block")
			case !p.model.bindsThinking || h.matches(signed):
			case p.Thinking != nil && p.Thinking.Binding.OnMismatch == "drop_block":
				continue
			default:
				return at.invalid("Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
			}
		}
		h.add(b)
		for _, name := range b.references {
			h.content = h.content.then(deferred[name])
		}
	}
	return nil
}
