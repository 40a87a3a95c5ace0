package modeltest

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/message"
)

const maxBodyBytes = 32 << 20

// anthropicAPI is what the Messages API remembers between requests.
type anthropicAPI struct {
	messages memo[*turn]
	tools    memo[*tool]
	cache    promptCache
	paused   sync.Map // the digests of conversations that ended in pause_turn
}

func (s *Server) serveAnthropic(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	var body bytes.Buffer
	body.Grow(int(min(r.ContentLength, maxBodyBytes)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(r.Body, maxBodyBytes+1)); err != nil {
		panic(http.ErrAbortHandler)
	}
	// A client that is cut off while it sends may never see the answer.
	_, _ = io.CopyN(io.Discard, r.Body, 4*maxBodyBytes)

	req := &Request{Header: r.Header, Body: body.Bytes()}
	p, refused := s.judge(req)
	var entries []cacheEntry
	if refused == nil {
		req.Usage, entries = s.anthropic.cache.quote(p, start)
	}
	number, step := s.admit(req, refused)
	reply := step.answer(req)

	answered := *req
	answered.Status, answered.Usage = cmp.Or(reply.Status, http.StatusOK), message.Usage{}
	var out *output
	if reply.Status == 0 {
		s.anthropic.cache.store(entries, start)
		out = compose(p, reply, req.Usage, number)
		answered.Usage = out.usage
		if reply.Stop == message.StopPause {
			s.anthropic.paused.Store(p.history.content, true)
		}
	}
	s.settle(number, answered)

	s.sleep(r.Context(), reply.Delay)
	w.Header().Set("Request-Id", fmt.Sprintf("req_%06d", number))
	for name, values := range reply.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	switch {
	case out == nil:
		writeError(w, reply)
	case p.Stream:
		s.stream(r.Context(), w, out)
	default:
		s.sendWhole(r.Context(), w, out)
	}
}

// judge decodes req.Body into req, and applies every rule of the service.
func (s *Server) judge(req *Request) (*prompt, *refusal) {
	if len(req.Body) > maxBodyBytes {
		return nil, &refusal{status: http.StatusRequestEntityTooLarge, kind: "request_too_large", text: "Request exceeds the maximum allowed number of bytes."}
	}
	if key := s.config.Key; req.Header.Get("X-Api-Key") != key && req.Header.Get("Authorization") != "Bearer "+key {
		return nil, &refusal{status: http.StatusUnauthorized, kind: "authentication_error", text: "invalid x-api-key", blameless: true}
	}
	if req.Header.Get("Anthropic-Version") == "" {
		return nil, invalid("anthropic-version", "header is required")
	}
	p, r := s.anthropic.decodePrompt(req.Body)
	if r != nil {
		return nil, r
	}
	p.betas = strings.Join(req.Header.Values("Anthropic-Beta"), ",")
	p.describe(req)
	for _, check := range []func() *refusal{
		p.checkModel, p.checkThinking, p.checkEffort, p.checkToolChoice, p.checkTools,
		p.checkRoles, p.checkPairing, p.checkImages, p.checkMarkers, p.checkSignatures,
	} {
		if r := check(); r != nil {
			return nil, r
		}
	}
	if p.turns[len(p.turns)-1].Role == message.Assistant && !p.model.prefill {
		if _, resumed := s.anthropic.paused.Load(p.history.content); !resumed {
			return nil, invalid("", "This model does not support assistant message prefill. The conversation must end with a user message.")
		}
	}
	if tokens, window := p.tokens(), cmp.Or(s.config.Window, p.model.Window); tokens > window {
		r := invalid("", "prompt is too long: %d tokens > %d maximum", tokens, window)
		r.blameless = true
		return nil, r
	}
	return p, nil
}

// An output is a reply made ready for one request.
type output struct {
	Reply
	id, model string
	usage     message.Usage
}

// compose gives a reply its ids, signatures and usage, and adds it to p.history.
func compose(p *prompt, reply Reply, usage message.Usage, number int) *output {
	// Ids are the same in every run of a test, yet differ from those that an
	// earlier server gave to the same conversation.
	seed := p.history.content.then(digestOf(strconv.Itoa(number)))
	newID := func(prefix string) string {
		seed = seed.then(seed)
		return prefix + hex.EncodeToString(seed[:12])
	}
	out := &output{Reply: reply, id: newID("msg_"), model: p.Model, usage: usage}
	out.Content = make(message.Content, len(reply.Content))
	for i, b := range reply.Content {
		b.Text = string([]rune(b.Text)) // as JSON will deliver it
		switch {
		case b.Raw != nil:
		case b.Type == message.ToolUseBlock:
			b.CallID = cmp.Or(b.CallID, newID("toolu_"))
			if len(b.Input) == 0 || b.BadInput != "" {
				b.Input = []byte("{}")
			}
		case b.Type == message.ThinkingBlock && b.Signature == "":
			b.Signature = p.history.sign(b.Text)
		}
		out.Content[i] = b
		out.usage.Output += p.history.addReply(b)
		if b.Type == searchResultBlock {
			out.usage.WebSearches++
		}
	}
	if reply.Usage != nil {
		out.usage = *reply.Usage
	}
	return out
}
