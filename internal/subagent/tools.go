package subagent

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// General is the type of sub-agent to use when none is named.
const General = "general-purpose"

var (
	//go:embed agent.md
	agentDescription string
	//go:embed agent.json
	agentSchema []byte
)

type agentInput struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type"`
	Model       string `json:"model"`
	Background  bool   `json:"run_in_background"`
	Isolation   string `json:"isolation"`
}

// Each call that a sub-agent makes needs its own permission, so starting one needs none.
func delegation[In any](*tool.Call, In) tool.Access {
	return tool.Access{ConversationOnly: true, Concurrent: true}
}

// Agent returns the tool that starts a sub-agent.
func (t *Team) Agent() tool.Tool {
	return tool.Func[agentInput]{
		Spec:   tool.Spec{Name: "Agent", Aliases: []string{"Task"}, Description: agentDescription, Schema: agentSchema},
		Access: delegation[agentInput],
		Run: func(ctx context.Context, call *tool.Call, in agentInput) (tool.Result, error) {
			return t.Delegate(ctx, call, in.Prompt, Order{
				Type: in.Type, Description: in.Description, Model: in.Model, Background: in.Background, Worktree: in.Isolation == "worktree",
			})
		},
	}.Tool()
}

// Delegate gives a new sub-agent a job, on behalf of a call.
func (t *Team) Delegate(ctx context.Context, call *tool.Call, prompt string, order Order) (tool.Result, error) {
	order.ID, order.Type = transcript.ShortID(call.ID), cmp.Or(strings.TrimSpace(order.Type), General)
	return t.assign(ctx, call, order, prompt)
}

type messageInput struct {
	To      string `json:"to"`
	Message string `json:"message"`
}

// SendMessage returns the tool that goes on with a sub-agent.
func (t *Team) SendMessage() tool.Tool {
	return tool.Func[messageInput]{
		Spec: tool.Spec{
			Name: "SendMessage", Description: "Go on with a sub-agent, which still has its context. One that is at work gets the message when it has finished.",
			Schema: []byte(`{"type":"object","required":["to","message"],"properties":{"to":{"type":"string","description":"Its id"},"message":{"type":"string"}}}`),
		},
		Access: delegation[messageInput],
		Run: func(ctx context.Context, call *tool.Call, in messageInput) (tool.Result, error) {
			return t.assign(ctx, call, Order{ID: strings.TrimSpace(in.To), Again: true}, in.Message)
		},
	}.Tool()
}

type response struct {
	Status     string          `json:"status"`
	ID         string          `json:"agentId"`
	Content    message.Content `json:"content,omitempty"`
	Tokens     int             `json:"totalTokens,omitempty"`
	Calls      int             `json:"totalToolUseCount,omitempty"`
	DurationMS int64           `json:"totalDurationMs,omitempty"`
}

func (j *job) report() tool.Result {
	text := cmp.Or(strings.Join(j.answers, "\n\n"), "(It gave no report.)")
	if j.failure != nil {
		text = fmt.Sprintf("The sub-agent stopped early: %v\n%s", j.failure, text)
	}
	if j.unread > 0 {
		text += fmt.Sprintf("\nIt never got the last %d of your messages. Send them again.", j.unread)
	}
	result := tool.Text(fmt.Sprintf("%s\n\n[Sub-agent %s; SendMessage goes on with it.%s]", text, j.ID, j.farewell))
	result.IsError = j.failure != nil
	result.Response = response{"completed", j.ID, message.Content{message.Text(text)}, j.tokens, j.calls, j.took.Milliseconds()}
	return result
}
