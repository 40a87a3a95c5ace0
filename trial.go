package skiff

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Trial is what came of one tiny request that asks a model to call a tool.
type Trial struct {
	Model   provider.Model  `json:"model"`   // the one that was asked
	Reply   message.Reply   `json:"reply"`   // with its usage, cost and duration
	Content message.Content `json:"content"` // of the reply

	// Called means that the model made the call, with an input that fits the tool.
	Called bool `json:"called"`
	// Pieces counts the parts in which text, thinking and the call's input arrived.
	// FirstPiece and LastPiece are when, from the start of the request.
	Pieces     int           `json:"pieces"`
	FirstPiece time.Duration `json:"first_piece"`
	LastPiece  time.Duration `json:"last_piece"`
}

const (
	trialTool = "report"
	// A sum gives a model something to think about.
	trialPrompt = "Work out 17 * 23, and call the report tool with the result."
	trialTokens = 4096
)

// Try sends one tiny request to the model that the options lead to, with the effort and
// thinking of a real turn. It is billed. It holds nothing of the user's or the project's,
// is not retried, and is not stored.
func Try(ctx context.Context, opts Options) (trial Trial, err error) {
	err = inspect(withoutConversation(opts), func(s *Session, modelErr error) error {
		if modelErr != nil {
			return modelErr
		}
		r := s.runtime
		trial.Model = r.Models.Probe(ctx, r.Models.Chosen())
		service, err := r.Models.Provider(trial.Model)
		if err != nil {
			return err
		}
		return trial.run(ctx, service, trialRequest(trial.Model, r.Settings()), r.Now)
	})
	return trial, err
}

func trialRequest(model provider.Model, settings agent.Settings) *provider.Request {
	req := &provider.Request{
		Model:  model,
		System: []string{"You are checking that tool calls work. Be brief."},
		Tools: []provider.Tool{{
			Name: trialTool, Description: "Report a result.",
			Schema: json.RawMessage(`{"type":"object","properties":{"result":{"type":"integer"}},"required":["result"]}`),
		}},
		Messages:    []*provider.Message{{Role: message.User, Content: message.Content{message.Text(trialPrompt)}}},
		CachePoints: []int{0},
		MaxTokens:   min(trialTokens, model.MaxOutput),
		Effort:      settings.Effort,
		Thinking:    settings.Thinking,
	}
	if agent.NeedsGuidance(model) { // A turn would force the call too.
		req.MustCall = req.Tools
	}
	return req
}

func (t *Trial) run(ctx context.Context, service provider.Provider, req *provider.Request, now func() time.Time) error {
	began := now()
	for delta, err := range service.Stream(ctx, req) {
		if err != nil {
			return err
		}
		switch delta.Type {
		case message.BlockText:
			t.Pieces++
			t.LastPiece = now().Sub(began)
			if t.Pieces == 1 {
				t.FirstPiece = t.LastPiece
			}
		case message.BlockEnd:
			t.Content = append(t.Content, *delta.Block)
			t.Called = t.Called || isTrialCall(*delta.Block)
		case message.ReplyEnd:
			t.Reply = *delta.Reply
			t.Reply.Duration = now().Sub(began)
			cost.Price(&t.Reply, t.Model)
			return nil
		}
	}
	return errors.New("the reply stopped before its end; check the base URL and any proxy")
}

// isTrialCall does not check the product, since only the call is being tested.
func isTrialCall(block message.Block) bool {
	var input struct{ Result *json.Number }
	return block.Type == message.ToolUseBlock && block.Name == trialTool && json.Unmarshal(block.Input, &input) == nil && input.Result != nil
}
