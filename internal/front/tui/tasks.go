package tui

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/front/tui/dialog"
	"github.com/skiff/skiff/internal/front/tui/render"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const (
	readOutput, stopTask = "Read its output", "Stop it"
	maxOutputBytes       = 256 << 10
)

// showTasks prints the todo list, and offers the commands and sub-agents in the background.
func (a *app) showTasks() {
	var items []dialog.Item
	for _, task := range a.session.Tasks() {
		items = append(items, dialog.Item{ID: task.ID, Label: task.Command, Details: []string{task.Description}})
	}
	width, _ := a.screen.Size()
	todos := slices.Concat(a.status.Todos, render.TeamTasks(a.status.Team))
	a.printer.Lines(render.Todos(todos, width-1)...)
	switch {
	case len(items) > 0:
		a.show(dialog.Pick(tasksTitle, items))
	case len(todos) == 0:
		a.printer.Note("there are no todos, and nothing runs in the background")
	}
}

// findTask returns the task that was picked, or else says that it has ended.
func (a *app) findTask(id string) (message.Task, bool) {
	for _, task := range a.session.Tasks() {
		if task.ID == id {
			return task, true
		}
	}
	a.printer.Note("that task has ended")
	return message.Task{}, false
}

func (a *app) showTask(id string) {
	task, ok := a.findTask(id)
	if !ok {
		return
	}
	title := task.Command
	actions := []dialog.Item{{ID: id, Label: stopTask}}
	if task.OutputFile != "" { // a sub-agent has none
		title = "$ " + title
		actions = slices.Insert(actions, 0, dialog.Item{ID: id, Label: readOutput})
	}
	a.show(dialog.Pick(styled.Cut(render.OneLine(title), 40), actions))
}

func (a *app) actOnTask(action dialog.Item) {
	task, ok := a.findTask(action.ID)
	if !ok {
		return
	}
	a.async(func() step {
		if action.Label == stopTask {
			err := a.session.StopTask(task.ID)
			return func() {
				a.refresh()
				if !a.failed(err) {
					a.printer.Note("stopped " + render.OneLine(cmp.Or(task.Description, task.Command)))
				}
			}
		}
		output, err := readEnd(task.OutputFile)
		return func() {
			if !a.failed(err) {
				a.show(dialog.Pager("Output", func(int) []string { return strings.Split(styled.Safe(output), "\n") }, true))
			}
		}
	})
}

func readEnd(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-maxOutputBytes, io.SeekEnd) // a shorter file is read from its start
	data, err := io.ReadAll(io.LimitReader(file, maxOutputBytes))
	return string(data), err
}
