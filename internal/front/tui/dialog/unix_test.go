//go:build unix

package dialog_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/front/tui/dialog"
	"github.com/skiff/skiff/internal/front/tui/editor"
	"github.com/skiff/skiff/message"
)

func TestWriteThroughALinkToAFIFO(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600), os.Symlink("pipe", filepath.Join(dir, "link"))); err != nil {
		t.Fatal(err)
	}
	d := consent(dir, "Write", map[string]any{"file_path": "link", "content": "hi\n"}, message.Decision{})
	wantShown(t, d, "a link to pipe", "not a regular file", "1 + hi")
}

// planHost presses Ctrl+G in a program, which alone can run an editor.
type planHost struct {
	dialog.Dialog
	edited string
}

func (h *planHost) Init() tea.Cmd  { return h.Dialog.Update(key("ctrl+g")) }
func (h *planHost) View() tea.View { return tea.View{} }

func (h *planHost) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if run, ok := msg.(editor.Exec); ok {
		return h, tea.ExecProcess(run.Cmd, run.Done)
	}
	if msg, ok := msg.(dialog.PlanEdited); ok {
		h.edited = msg.Text
		return h, tea.Quit
	}
	return h, h.Dialog.Update(msg)
}

func TestPlanIsEditedInItsFile(t *testing.T) {
	const want = "step one\nstep two\n"
	dir := t.TempDir()
	file, script := write(t, dir, "plan.md", "step one\n"), write(t, dir, "edit", `echo "step two" >> "$1"`)
	env := environ.Env{"VISUAL=/bin/sh '" + script + "'", "TMPDIR=" + dir}
	host := &planHost{Dialog: dialog.Ask(message.Question{ID: "q", Dir: dir, Plan: &message.Plan{Text: "step one\n", File: file}}, env)}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	program := tea.NewProgram(host, tea.WithContext(ctx), tea.WithInput(new(bytes.Reader)), tea.WithOutput(io.Discard), tea.WithEnvironment(env))
	if _, err := program.Run(); err != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile(file); string(saved) != want || host.edited != want {
		t.Errorf("the file has %q, and the caller was told %q", saved, host.edited)
	}
	wantResult(t, host.Dialog, "2", answered(message.Answer{Allow: true, Mode: message.ModeDefault}))
}
