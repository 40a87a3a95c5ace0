package tui

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/proc"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const (
	statusDebounce = 300 * time.Millisecond
	statusTimeout  = 10 * time.Second
	maxStatusBytes = 16 << 10
)

// A statusLine is the rows that the user's own command adds under the footer.
type statusLine struct {
	rows    []string
	usage   *message.Usage // of the last reply
	last    string         // the command, mode and input of the last run
	cancel  context.CancelFunc
	running sync.Mutex // held while the command runs
}

// wait returns once a command that was cancelled has ended.
func (s *statusLine) wait() {
	s.running.Lock()
	defer s.running.Unlock()
}

// updateStatusLine runs the command again if what it would be told has changed.
func (a *app) updateStatusLine() {
	s := &a.statusLine
	setting := a.status.StatusLine
	if setting.Command == "" && s.cancel == nil {
		return
	}
	input := statusInput(a.status, a.setup.Root, s.usage)
	if from := setting.Command + string(a.status.Mode) + string(input); from != s.last {
		s.last = from
		a.runStatusLine(setting, input, statusDebounce)
	}
}

func (a *app) runStatusLine(setting skiff.StatusLine, input []byte, delay time.Duration) {
	s := &a.statusLine
	dir := a.status.Dir
	if s.cancel != nil {
		s.cancel()
	}
	if setting.Command == "" {
		s.rows = nil
		s.cancel = nil
		return
	}
	ctx, cancel := context.WithCancel(a.ctx)
	s.cancel = cancel
	a.async(func() step {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil
		}
		s.running.Lock()
		defer s.running.Unlock()
		rows := statusRows(ctx, a.opts.Env, dir, setting, input)
		return func() {
			if ctx.Err() != nil {
				return
			}
			s.rows = rows
			if setting.Refresh > 0 {
				a.runStatusLine(setting, input, max(setting.Refresh, time.Second))
			}
		}
	})
}

func statusRows(ctx context.Context, env environ.Env, dir string, setting skiff.StatusLine, input []byte) (rows []string) {
	output, err := runStatusCommand(ctx, env, dir, setting.Command, input)
	output = strings.TrimRight(output, "\r\n")
	if output == "" && err != nil {
		return []string{styled.Faint.Paint("the statusLine command failed: " + styled.Safe(err.Error()))}
	}
	for line := range strings.Lines(output) {
		rows = append(rows, strings.Repeat(" ", min(max(setting.Padding, 0), 100))+keepColours(strings.TrimSuffix(line, "\n")))
	}
	return rows
}

func runStatusCommand(ctx context.Context, env environ.Env, dir, command string, input []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	cmd, err := env.Command(ctx, dir, "sh", "-c", command)
	if err != nil {
		return "", err
	}
	cmd.Stdin = bytes.NewReader(input)
	cmd.WaitDelay = time.Second
	proc.Isolate(cmd)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })()   // a stray child may hold it open
	output, _ := io.ReadAll(io.LimitReader(out, maxStatusBytes)) // Wait says what went wrong
	_ = out.Close()
	return string(output), cmd.Wait()
}

// keepColours makes a line safe to show, but for its styles.
func keepColours(line string) string {
	var b strings.Builder
	for {
		text, rest, found := strings.Cut(line, "\x1b[")
		end := len(rest) - len(strings.TrimLeft(rest, "0123456789;:"))
		switch {
		case !found:
			return styled.ExpandTabs(b.String()+styled.Strip(text)) + ansi.ResetStyle
		case strings.HasPrefix(rest[end:], "m"):
			b.WriteString(styled.Strip(text) + "\x1b[" + rest[:end+1])
			line = rest[end+1:]
		default: // any other sequence ends at its first letter
			b.WriteString(styled.Strip(text))
			line = rest[strings.IndexFunc(rest+"@", func(r rune) bool { return r >= '@' }):]
			line = line[min(len(line), 1):]
		}
	}
}
