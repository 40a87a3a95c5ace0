package todo_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/tools/todo"
	"github.com/skiff/skiff/internal/tools/tooltest"
	"github.com/skiff/skiff/message"
)

type input struct {
	Todos []message.Todo `json:"todos"`
}

func TestWriteReplacesTheList(t *testing.T) {
	var list []message.Todo
	c, write := tooltest.New(t), todo.Write(func() []message.Todo { return list })
	if !write.Access(c.Call(write, input{})).ConversationOnly || !json.Valid(write.Spec().Schema) {
		t.Error("the tool needs permission, or its schema is broken")
	}
	const encoded = `[{"content":"Fix","status":"completed"},{"content":"Test","status":"in_progress","activeForm":"Testing"}]`
	for _, step := range []struct {
		todos          []message.Todo
		text, response string
	}{
		{
			[]message.Todo{{Content: "Fix", Status: message.TodoCompleted}, {Content: "Test", Status: message.TodoInProgress, ActiveForm: "Testing"}},
			"Saved: 1 of 2 completed.", `{"oldTodos":[],"newTodos":` + encoded + `}`,
		},
		{nil, "Saved: 0 of 0 completed.", `{"oldTodos":` + encoded + `,"newTodos":[]}`},
	} {
		result := c.Run(write, input{step.todos})
		list = result.Effects.Todos
		response, _ := json.Marshal(result.Response)
		if list == nil || !slices.Equal(list, step.todos) || result.Content.Text() != step.text || string(response) != step.response {
			t.Errorf("got %q, list %#v and response %s", result.Content.Text(), list, response)
		}
	}
}

func TestBadListChangesNothing(t *testing.T) {
	c, write := tooltest.New(t), todo.Write(func() []message.Todo { return nil })
	for want, todos := range map[string][]message.Todo{
		"Item 2 is blank": {{Content: "Fix"}, {Content: " "}},
		"over 1000 bytes": {{Content: strings.Repeat("x", 1001)}},
		"at most 100":     slices.Repeat([]message.Todo{{Content: "Fix"}}, 101),
	} {
		result := c.Run(write, input{todos})
		if !result.IsError || result.Effects.Todos != nil || !strings.Contains(result.Content.Text(), want) {
			t.Errorf("got %+v, want an error with %q", result, want)
		}
	}
}
