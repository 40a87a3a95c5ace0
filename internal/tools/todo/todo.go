// Package todo is the tool with which the model keeps its task list.
package todo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

var (
	//go:embed todo.md
	description string
	//go:embed todo.json
	schema []byte
)

// Name is the name of the tool.
const Name = "TodoWrite"

// Open items survive every summary word for word, so the list must stay small.
const (
	maxItems = 100
	maxText  = 1000 // bytes
)

type input struct {
	Todos []message.Todo `json:"todos"`
}

type response struct {
	OldTodos []message.Todo `json:"oldTodos"`
	NewTodos []message.Todo `json:"newTodos"`
}

// Write returns the TodoWrite tool. current gives the conversation's list.
func Write(current func() []message.Todo) tool.Tool {
	return tool.Func[input]{
		Spec:   tool.Spec{Name: Name, Description: description, Schema: schema, Kind: message.CallTodo, Verb: "tasks"},
		Access: func(*tool.Call, input) tool.Access { return tool.Access{ConversationOnly: true} },
		Run: func(_ context.Context, _ *tool.Call, in input) (tool.Result, error) {
			return replace(current(), in.Todos)
		},
	}.Tool()
}

func replace(old, todos []message.Todo) (tool.Result, error) {
	if len(todos) > maxItems {
		return tool.Result{}, fmt.Errorf("The list has %d items; merge or drop some to leave at most %d.", len(todos), maxItems)
	}
	completed := 0
	for i, item := range todos {
		if strings.TrimSpace(item.Content) == "" || max(len(item.Content), len(item.ActiveForm)) > maxText {
			return tool.Result{}, fmt.Errorf("Item %d is blank or over %d bytes; name its step in one line.", i+1, maxText)
		}
		if item.Status == message.TodoCompleted {
			completed++
		}
	}
	result := tool.Text(fmt.Sprintf("Saved: %d of %d completed.", completed, len(todos)))
	result.Effects.Todos = append([]message.Todo{}, todos...)
	result.Response = response{OldTodos: append([]message.Todo{}, old...), NewTodos: result.Effects.Todos}
	return result, nil
}
