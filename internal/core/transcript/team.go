package transcript

import (
	"slices"

	"github.com/skiff/skiff/message"
)

// A Team is what a conversation's log keeps of its teammates. In a record it is a
// change, which [Team.With] applies.
type Team struct {
	Members []Member           `json:"members,omitempty"`
	Tasks   []message.TeamTask `json:"tasks,omitempty"`
	Mail    []Mail             `json:"mail,omitempty"`
	// Delivered names the mail that is now in its reader's log.
	Delivered []string `json:"delivered,omitempty"`
}

// A Member is a teammate.
type Member struct {
	Name        string `json:"name"`
	ID          string `json:"id"`      // as a sub-agent
	CallID      string `json:"call_id"` // of the call that started it
	Description string `json:"description,omitempty"`
}

// A Mail is a message within a team.
type Mail struct {
	ID   string `json:"id"`
	From string `json:"from"` // empty for the report of work in the background
	To   string `json:"to"`
	Text string `json:"text"`
}

// With returns the team after a change. It leaves t as it is, for its readers.
func (t Team) With(change Team) Team {
	t.Members = append(slices.Clip(t.Members), change.Members...)
	if len(change.Tasks) > 0 {
		t.Tasks = slices.Clone(t.Tasks)
	}
	for _, task := range change.Tasks {
		if i := t.TaskIndex(task.ID); i >= 0 {
			t.Tasks[i] = task
		} else {
			t.Tasks = append(t.Tasks, task)
		}
	}
	t.Delivered = append(slices.Clip(t.Delivered), change.Delivered...)
	t.Mail = slices.DeleteFunc(slices.Concat(t.Mail, change.Mail), func(m Mail) bool { return slices.Contains(change.Delivered, m.ID) })
	return t
}

// TaskIndex returns the place of a task in t.Tasks, or -1.
func (t Team) TaskIndex(id string) int {
	return slices.IndexFunc(t.Tasks, func(task message.TeamTask) bool { return task.ID == id })
}
