package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

const (
	followEvery = 200 * time.Millisecond
	// How much of a tool's input and result is printed.
	shownColumns, shownLines = 300, 10
)

// Print writes the conversation as text that is safe for a terminal. With follow it
// goes on until the work is over, and calls waiting whenever the job begins to wait.
// It returns the job as it then stands.
func (j Job) Print(out io.Writer, follow bool, waiting func()) (Job, error) {
	t := &tail{job: j, path: j.Transcript, follow: follow, waiting: waiting}
	defer func() { t.file.Close() }()
	var failed error
	_, err := transcript.Read(t, func(r transcript.Record) bool {
		_, failed = io.WriteString(out, plain.Text(render(r)))
		return failed == nil
	})
	if err != nil {
		err = fmt.Errorf("cannot read the job's conversation: %w", err)
	}
	return t.job, cmp.Or(err, failed)
}

// A tail reads a transcript, which may not exist yet.
type tail struct {
	job     Job
	path    string
	file    *os.File
	follow  bool
	waiting func()
	told    bool // of this wait
}

func (t *tail) Read(p []byte) (n int, err error) {
	for {
		if t.file == nil {
			if t.file, err = os.Open(t.path); errors.Is(err, fs.ErrNotExist) {
				err = io.EOF
			}
		}
		if t.file != nil {
			n, err = t.file.Read(p)
		}
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if t.job.State == Waiting && !t.told {
			t.waiting()
		}
		if t.told = t.job.State == Waiting; !t.follow || !t.job.State.AtWork() {
			return 0, io.EOF
		}
		time.Sleep(followEvery)
		if t.job, err = load(t.job.folder); err != nil {
			return 0, err
		}
	}
}

func render(r transcript.Record) string {
	if in, ok := r.Input(); ok && in.Shell {
		return "! " + in.Content.Text() + "\n" + excerpt(r.Content[2].Text)
	} else if ok {
		return "> " + strings.ReplaceAll(strings.TrimSpace(plain.Text(in.Content.Text())), "\n", "\n> ") + "\n"
	}
	if r.Rewind != nil {
		return "── rewound\n"
	}
	if r.Kind == message.Attachment && (r.Topic == message.TopicTeam || r.Topic == message.TopicTask) {
		return "◦ " + strings.TrimPrefix(excerpt(unwrap(r.Content)), "  ")
	}
	var b strings.Builder
	for _, block := range r.Content {
		switch {
		case block.Type == message.TextBlock && r.Kind == message.Assistant:
			b.WriteString(plain.Text(block.Text) + "\n") // an open escape must not take the rest
		case block.Type == message.ToolUseBlock:
			b.WriteString("• " + cut(block.Name+" "+string(block.Input)) + "\n")
		case block.Type == message.ToolResultBlock:
			b.WriteString(excerpt(block.Content.Text()))
		}
	}
	return b.String()
}

// unwrap returns a notice without the tags of [transcript.Reminder].
func unwrap(notice message.Content) string {
	return strings.NewReplacer("<system-reminder>\n", "", "\n</system-reminder>", "").Replace(notice.Text())
}

func excerpt(text string) string {
	var b strings.Builder
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for _, line := range lines[:min(len(lines), shownLines)] {
		b.WriteString("  " + cut(line) + "\n")
	}
	if more := len(lines) - shownLines; more > 0 {
		fmt.Fprintf(&b, "  … %d more\n", more)
	}
	return b.String()
}

func cut(line string) string {
	line = plain.Text(line)
	if short := fmt.Sprintf("%.*s", shownColumns, line); short != line {
		return short + "…"
	}
	return line
}
