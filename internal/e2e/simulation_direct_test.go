package e2e_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

// A directService plays a model with no wire between, and judges requests itself.
type directService struct {
	t      *testing.T
	model  *randomModel
	window int
	calls  atomic.Int64
}

func newDirectService(t *testing.T, model *randomModel, window int) provider.Provider {
	return &directService{t: t, model: model, window: window}
}

func (*directService) Name() string { return "direct" }

func (s *directService) Stream(ctx context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return func(yield func(message.Delta, error) bool) {
		if err := s.serve(ctx, req, func(d message.Delta) bool { return yield(d, nil) }); err != nil {
			yield(message.Delta{}, err)
		}
	}
}

func (s *directService) serve(ctx context.Context, req *provider.Request, send func(message.Delta) bool) error {
	seen, err := judge(req)
	if err != nil {
		s.t.Errorf("invalid request: %v\n%s", err, outline(req))
		return err
	}
	var reply modeltest.Reply
	switch {
	case seen.tokens > s.window:
		reply = modeltest.Fail(400, "invalid_request_error", fmt.Sprintf("prompt is too long: %d tokens > %d maximum", seen.tokens, s.window))
	case asksForSummary(req):
		reply = s.model.summary()
	default:
		reply = s.model.reply()
	}
	if err := pause(ctx, reply.Delay); err != nil {
		return err
	}
	if reply.Status != 0 {
		return provider.Classify(provider.Fault{Status: reply.Status, Type: reply.ErrorType, Text: reply.ErrorText, Header: reply.Header})
	}

	usage := message.Usage{Input: seen.tokens}
	for i, b := range reply.Content {
		switch b.Type {
		case message.ThinkingBlock:
			b.Signature = seen.signature()
		case message.ToolUseBlock:
			b.CallID = cmp.Or(b.CallID, fmt.Sprint("toolu_", s.calls.Add(1)))
		}
		usage.Output += tokensOf(b)
		if !send(message.Delta{Type: message.BlockStart, Index: i, Block: &message.Block{Type: b.Type}}) ||
			!send(message.Delta{Type: message.BlockText, Index: i, Text: b.Text}) {
			return nil
		}
		if err := pause(ctx, time.Millisecond); err != nil { // in which the user can act
			return err
		}
		if !send(message.Delta{Type: message.BlockEnd, Index: i, Block: &b}) {
			return nil
		}
	}
	switch reply.Fault {
	case modeltest.Cut:
		return provider.Classify(provider.Fault{Err: io.ErrUnexpectedEOF})
	case modeltest.Stall:
		return cmp.Or[error](pause(ctx, 5*time.Minute), &provider.Error{Kind: provider.Timeout, Retryable: true})
	case modeltest.Overloaded:
		return provider.Classify(provider.Fault{Type: "overloaded_error"})
	case modeltest.EarlyEOF:
	default:
		send(message.Delta{Type: message.ReplyEnd, Reply: &message.Reply{Stop: reply.Stop, Usage: usage}})
	}
	return nil
}

var legalID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// A verdict is what the service has learnt from the blocks of a request so far.
type verdict struct {
	tokens   int
	checksum uint32 // of all but thinking, which is signed with it
	used     map[string]bool
	awaited  map[string]bool
}

func (v *verdict) signature() string { return fmt.Sprint(v.checksum) }

// judge applies the contract of [provider.Request].
func judge(req *provider.Request) (*verdict, error) {
	v := &verdict{used: map[string]bool{}, awaited: map[string]bool{}}
	for _, t := range req.Tools {
		v.tokens += (len(t.Description) + len(t.Schema)) / 4
	}
	for i, m := range req.Messages {
		if len(m.Content) == 0 || i == 0 && m.Role != message.User || m.Role == message.Assistant && len(v.awaited) > 0 {
			return nil, fmt.Errorf("message %d is empty or out of turn", i)
		}
		for _, b := range m.Content {
			if err := cmp.Or(checkBlock(b), v.add(m.Role, b)); err != nil {
				return nil, fmt.Errorf("message %d: %w", i, err)
			}
		}
	}
	switch last := req.Messages[len(req.Messages)-1]; {
	case len(v.awaited) > 0:
		return nil, errors.New("a call has no result")
	case last.Role != message.User && !last.Content[len(last.Content)-1].IsServerSide():
		return nil, errors.New("it ends with the model's words")
	case len(req.Tools) == 0 || req.MaxTokens <= 0 || len(req.CachePoints) > 3:
		return nil, fmt.Errorf("%d tools, %d tokens of output and the cache points %v", len(req.Tools), req.MaxTokens, req.CachePoints)
	}
	return v, nil
}

func (v *verdict) add(role message.Kind, b message.Block) error {
	switch {
	case b.Type == message.ThinkingBlock && b.Signature != v.signature():
		return errors.New("thinking follows a change to what it was signed with")
	case b.Type == message.ToolUseBlock && v.used[b.CallID]:
		return fmt.Errorf("the id %s is used twice", b.CallID)
	case b.Type == message.ToolUseBlock:
		v.used[b.CallID], v.awaited[b.CallID] = true, true
	case b.Type == message.ToolResultBlock && !v.awaited[b.CallID]:
		return fmt.Errorf("the result for %s has no call", b.CallID)
	case b.Type == message.ToolResultBlock:
		delete(v.awaited, b.CallID)
	case role == message.User && len(v.awaited) > 0:
		return errors.New("the user speaks before all calls have results")
	}
	if v.tokens += tokensOf(b); !b.IsThinking() {
		v.checksum = crc32.Update(v.checksum, crc32.IEEETable, []byte(b.Text+b.CallID+string(b.Input)+b.Content.Text()))
	}
	return nil
}

func checkBlock(b message.Block) error {
	switch {
	case !utf8.ValidString(b.Text) || !utf8.Valid(b.Input):
		return errors.New("a block is not UTF-8")
	case b.Type == message.TextBlock && strings.TrimSpace(b.Text) == "" || b.Type == message.ToolResultBlock && len(b.Content) == 0:
		return errors.New("a block is blank")
	case b.Type == message.ToolUseBlock && (!legalID.MatchString(b.CallID) || !legalID.MatchString(b.Name) || !json.Valid(b.Input) || b.Input[0] != '{'):
		return fmt.Errorf("the call %q of %q with %.80q is malformed", b.CallID, b.Name, b.Input)
	}
	for _, inner := range b.Content {
		if err := checkBlock(inner); err != nil {
			return err
		}
	}
	return nil
}

func tokensOf(b message.Block) int {
	tokens := 1 + (len(b.Text)+len(b.Input)+len(b.Raw))/4
	if b.Source != nil {
		tokens += 1600
	}
	for _, inner := range b.Content {
		tokens += tokensOf(inner)
	}
	return tokens
}
