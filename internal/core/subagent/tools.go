package subagent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// The names of the tools.
const (
	AgentName       = "Agent"
	SendMessageName = "SendMessage"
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
	Name        string `json:"name"`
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
		Spec: tool.Spec{
			Name: AgentName, Aliases: []string{"Task"}, Description: agentDescription, Schema: agentSchema,
			Kind: message.CallDelegate, Verb: "agent", Offer: tool.Offer{Delegates: true},
			Rule: tool.Rule{Kind: tool.RuleName, Field: "subagent_type", Params: []string{"model", "isolation", "run_in_background"}},
		},
		Describe: func(_ *tool.Call, in agentInput) message.Label {
			return message.Label{Target: cmp.Or(in.Name, in.Type, General), Subject: in.Description}
		},
		Access: delegation[agentInput],
		Run: func(ctx context.Context, call *tool.Call, in agentInput) (tool.Result, error) {
			// The rules judged the blank type, so it must not turn into a type that they may deny.
			if strings.TrimSpace(in.Type) == "" {
				return tool.Result{}, fmt.Errorf("subagent_type is blank. Name a type, such as %s, or leave it out.", General)
			}
			in.Name = strings.TrimSpace(in.Name)
			if in.Name != "" {
				if err := t.checkName(in.Name); err != nil {
					return tool.Result{}, err
				}
				in.Prompt = fmt.Sprintf(teammatePrompt, in.Name, in.Prompt)
			}
			return t.Delegate(ctx, call, in.Prompt, Order{
				Name: in.Name, Type: in.Type, Description: in.Description, Model: in.Model, Background: in.Background, Worktree: in.Isolation == "worktree",
			})
		},
	}.Tool()
}

// Delegate gives a new sub-agent a job, on behalf of a call.
func (t *Team) Delegate(ctx context.Context, call *tool.Call, prompt string, order Order) (tool.Result, error) {
	order.ID = transcript.ShortID(call.ID)
	order.Type = cmp.Or(strings.TrimSpace(order.Type), General)
	return t.assign(ctx, call, order, prompt)
}

type messageInput struct {
	To      string `json:"to"`
	Message string `json:"message"`
}

// SendMessage returns the tool that goes on with one of t's sub-agents, or writes to a
// member of the team in which the sender has a seat.
func (t *Team) SendMessage(seat Seat) tool.Tool {
	return tool.Func[messageInput]{
		Spec: tool.Spec{
			Name: SendMessageName, Description: "Write to a teammate, which wakes it, or go on with a sub-agent, which still has its context. Do not send mere thanks or greetings.",
			Schema: []byte(`{"type":"object","required":["to","message"],"properties":{"to":{"type":"string","description":"A teammate's name, lead, or a sub-agent's id"},"message":{"type":"string"}}}`),
			Verb:   "tell", Offer: tool.Offer{Deferred: true, Team: true, Delegates: true},
		},
		Describe: func(_ *tool.Call, in messageInput) message.Label {
			return message.Label{Target: in.To, Subject: in.Message}
		},
		Access: delegation[messageInput],
		Run: func(ctx context.Context, call *tool.Call, in messageInput) (tool.Result, error) {
			if strings.TrimSpace(in.Message) == "" {
				return tool.Result{}, errors.New("The message is blank. Say what you need.")
			}
			if seat.team != nil {
				if to, ok := seat.team.member(in.To); ok {
					return tool.Text("Sent. If there is an answer, it will come by itself."), seat.send(to, in.Message)
				}
			}
			result, err := t.assign(ctx, call, Order{ID: strings.TrimSpace(in.To), Again: true}, in.Message)
			if err != nil && seat.team != nil && len(seat.team.state().Members) > 0 {
				err = fmt.Errorf("%w The team is: %s.", err, seat.team.names())
			}
			return result, err
		},
	}.Tool()
}
