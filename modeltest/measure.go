package modeltest

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"

	"github.com/skiff/skiff/message"
)

const (
	bytesPerToken = 4
	mediaTokens   = 1600 // for an image or a PDF of any size
)

// A digest stands for some content, however it was written down.
type digest [sha256.Size]byte

func digestOf(parts ...string) digest {
	var data []byte
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	return sha256.Sum256(data)
}

// then returns the digest of d's content followed by that of next.
func (d digest) then(next digest) digest {
	var pair [2 * sha256.Size]byte
	copy(pair[:], d[:])
	copy(pair[sha256.Size:], next[:])
	return sha256.Sum256(pair[:])
}

// A measure is the identity and the size of one part of a prompt.
type measure struct {
	digest digest
	tokens int
}

// then returns the measure of m's content followed by that of next.
func (m measure) then(next measure) measure {
	return measure{m.digest.then(next.digest), m.tokens + next.tokens}
}

func tokensIn(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

func measureJSON(data []byte) measure {
	text := canonical(data, "cache_control")
	return measure{digestOf(text), tokensIn(text)}
}

func measureBlock(role message.Kind, b message.Block) measure {
	var m measure
	switch {
	case b.Raw != nil:
		m = measureJSON(b.Raw)
	case b.Source != nil:
		m = measure{sha256.Sum256(b.Source.Data), mediaTokens}
	case b.Type == message.ToolUseBlock:
		input := canonical(b.Input)
		m = measure{digestOf(b.CallID, b.Name, input), tokensIn(b.Name) + tokensIn(input)}
	case b.Type == message.ToolResultBlock:
		m.digest = digestOf(b.CallID, strconv.FormatBool(b.IsError))
		for _, inner := range b.Content {
			m = m.then(measureBlock(role, inner))
		}
	default:
		m = measure{digestOf(b.Text, b.Signature), tokensIn(b.Text)}
	}
	m.digest = digestOf(string(role), string(b.Type)).then(m.digest)
	return m
}
