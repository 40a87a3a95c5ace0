package transcript

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/skiff/skiff/message"
)

// maxTasks is the length of the longest todo list that skiff keeps.
const maxTasks = 100

// claudeTasks is Claude Code's todo list, which TodoWrite replaces and the Task
// tools change an item at a time.
type claudeTasks []claudeTask

type claudeTask struct {
	id string
	message.Todo
}

// apply takes a call that succeeded, and reports whether it was one of those.
func (t *claudeTasks) apply(call message.Block, response json.RawMessage) bool {
	var in struct {
		Todos                       []message.Todo
		TaskID, Subject, ActiveForm string
		Status                      message.TodoStatus
	}
	if !slices.Contains([]string{"TodoWrite", "TaskCreate", "TaskUpdate"}, call.Name) || json.Unmarshal(call.Input, &in) != nil {
		return false
	}
	switch i := slices.IndexFunc(*t, func(task claudeTask) bool { return task.id == in.TaskID }); {
	case call.Name == "TodoWrite":
		*t = nil
		for _, todo := range in.Todos {
			*t = append(*t, claudeTask{Todo: todo})
		}
	case call.Name == "TaskCreate":
		var out struct{ Task struct{ ID string } }
		_ = json.Unmarshal(response, &out) // without its id it stays pending
		*t = append(*t, claudeTask{out.Task.ID, message.Todo{Content: in.Subject, Status: message.TodoPending, ActiveForm: in.ActiveForm}})
	case i >= 0 && in.Status == "deleted":
		*t = slices.Delete(*t, i, i+1)
	case i >= 0:
		old := &(*t)[i].Todo
		*old = message.Todo{Content: cmp.Or(in.Subject, old.Content), Status: cmp.Or(in.Status, old.Status), ActiveForm: cmp.Or(in.ActiveForm, old.ActiveForm)}
	}
	*t = (*t)[max(0, len(*t)-maxTasks):]
	return true
}

func (t *claudeTasks) todos() []message.Todo {
	todos := []message.Todo{}
	for _, task := range *t {
		todos = append(todos, task.Todo)
	}
	return todos
}
