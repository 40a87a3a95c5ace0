package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

// Team shows who is doing what, or nothing if nobody is at work.
func Team(team message.Team, width int) (rows []string) {
	var idle []string
	for _, m := range team.Members {
		if !m.Working {
			idle = append(idle, m.Name)
			continue
		}
		var subject string
		if i := slices.IndexFunc(team.Tasks, func(t message.TeamTask) bool { return t.Owner == m.Name && t.Status == message.TodoInProgress }); i >= 0 {
			subject = team.Tasks[i].Subject
		}
		rows = append(rows, styled.Cut(margin+styled.Bold.Paint(OneLine(m.Name))+"  "+styled.Faint.Paint(OneLine(cmp.Or(Join(subject, m.Doing), "starting"))), width))
	}
	if len(rows) == 0 {
		return nil
	}
	summary := fmt.Sprintf("%d at work", len(rows))
	if len(team.Tasks) > 0 {
		summary = Join(summary, fmt.Sprintf("%d/%d tasks done", Done(TeamTasks(team)), len(team.Tasks)))
	}
	if len(idle) > 0 {
		summary = Join(summary, "idle: "+strings.Join(idle, ", "))
	}
	return slices.Insert(rows, 0, styled.Cut(label(styled.Faint, "team")+OneLine(summary), width))
}

// TeamTasks returns a team's tasks as todos that name their owners.
func TeamTasks(team message.Team) (todos []message.Todo) {
	for _, t := range team.Tasks {
		todos = append(todos, message.Todo{Content: Join(t.Subject, t.Owner), Status: t.Status})
	}
	return todos
}

// TrackSubagentCalls records a sub-agent's calls under the call that started it, for [Printer.Asker].
func (p *Printer) TrackSubagentCalls(parent string, m *message.Message) {
	if c := p.find(parent); c != nil {
		for _, b := range m.Content.Calls() {
			c.inner = append(c.inner, b.CallID)
		}
	}
}

// Asker says which sub-agent a question is from, or "" if it is from none.
func (p *Printer) Asker(q message.Question, background []message.Task) string {
	if q.Agent == "" {
		return ""
	}
	for _, task := range background {
		if task.ID == q.Agent {
			return OneLine(Join(task.Command+" asks", task.Description))
		}
	}
	var job string
	if i := slices.IndexFunc(p.calls, func(c *call) bool { return slices.Contains(c.inner, q.CallID) }); i >= 0 {
		job = p.subject(p.calls[i].label)
	}
	return Join("a sub-agent asks", job)
}
