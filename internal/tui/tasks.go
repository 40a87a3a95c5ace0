package tui

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/tui/dialog"
	"github.com/skiff/skiff/internal/tui/look"
	"github.com/skiff/skiff/internal/tui/scribe"
	"github.com/skiff/skiff/message"
)

const (
	readOutput, stopTask = "Read its output", "Stop it"
	maxOutputBytes       = 256 << 10
)

// showTasks prints the todo list, and offers the background commands.
func (a *app) showTasks() {
	var items []dialog.Item
	for _, task := range a.session.Tasks() {
		items = append(items, dialog.Item{ID: task.ID, Label: task.Command, Details: []string{task.Description}})
	}
	width, _ := a.screen.Size()
	a.scribe.Lines(scribe.Todos(a.status.Todos, width-1)...)
	switch {
	case len(items) > 0:
		a.show(dialog.Pick(tasksTitle, items))
	case len(a.status.Todos) == 0:
		a.scribe.Note("there are no todos or background commands")
	}
}

func (a *app) showTask(task dialog.Item) {
	title := "$ " + look.Cut(scribe.OneLine(task.Label), 40)
	a.show(dialog.Pick(title, []dialog.Item{{ID: task.ID, Label: readOutput}, {ID: task.ID, Label: stopTask}}))
}

func (a *app) actOnTask(action dialog.Item) {
	tasks := a.session.Tasks()
	i := slices.IndexFunc(tasks, func(t message.Task) bool { return t.ID == action.ID })
	if i < 0 {
		a.scribe.Note("that command has ended")
		return
	}
	task := tasks[i]
	a.async(func() step {
		if action.Label == stopTask {
			err := a.session.StopTask(task.ID)
			return func() {
				if !a.failed(err) {
					a.scribe.Note("stopped " + scribe.OneLine(cmp.Or(task.Description, task.Command)))
				}
			}
		}
		output, err := readEnd(task.OutputFile)
		return func() {
			if !a.failed(err) {
				a.show(dialog.Pager("Output", func(int) []string { return strings.Split(look.Safe(output), "\n") }, true))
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
