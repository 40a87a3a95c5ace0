// Package consult is the tools with which the model turns to the user.
package consult

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

var (
	//go:embed ask.md
	askDescription string
	//go:embed ask.json
	askSchema []byte
)

type askInput struct {
	Questions []message.Choice `json:"questions"`
}

type askResponse struct {
	askInput
	Answers map[string]string `json:"answers"`
}

func conversationOnly[In any](*tool.Call, In) tool.Access { return tool.Access{ConversationOnly: true} }

// Ask returns the AskUserQuestion tool.
func Ask() tool.Tool {
	return tool.Func[askInput]{
		Spec:   tool.Spec{Name: "AskUserQuestion", Description: askDescription, Schema: askSchema},
		Access: conversationOnly[askInput],
		Run:    ask,
	}.Tool()
}

func ask(ctx context.Context, call *tool.Call, in askInput) (tool.Result, error) {
	answer, err := call.Ask(ctx, message.Question{Choices: in.Questions})
	if err != nil {
		return tool.Result{}, err
	}
	if !answer.Allow {
		return tool.Result{}, errors.New(cmp.Or(answer.Reason, "The user chose not to answer."))
	}
	response := askResponse{in, map[string]string{}}
	lines := []string{"The user answered:"}
	for i, choice := range in.Questions {
		chosen := "(no answer)"
		if i < len(answer.Chosen) && answer.Chosen[i] != "" {
			chosen = answer.Chosen[i]
			response.Answers[choice.Question] = chosen
		}
		lines = append(lines, fmt.Sprintf("- %s → %s", choice.Question, chosen))
	}
	result := tool.Text(strings.Join(lines, "\n"))
	result.Response = response
	return result, nil
}
