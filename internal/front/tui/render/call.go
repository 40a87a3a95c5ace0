package render

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const (
	// userShell is the name of the call that a ! line is shown as.
	userShell  = "!"
	margin     = "        " // under a row's subject
	tailRows   = 5
	minSubject = 8 // cells
)

// A call is a tool call that has no result yet.
type call struct {
	id, name string
	input    string // JSON, or the start of it
	received int    // bytes of an input that is still streaming
	began    time.Time
	progress string
	lines    int      // that a command has printed
	inner    []string // the ids of its sub-agent's calls
}

func (c call) field(name string) string { return gjson.Get(c.input, name).String() }

// unwrapped returns the call that a CallTool stands for, or else c itself.
func (c call) unwrapped() call {
	if name := c.field("name"); c.name == "CallTool" && name != "" {
		// The input may come as a string of JSON, which reads the same.
		c.name, c.input = name, c.field("input")
	}
	return c
}

// find returns an open call, or nil. Finding an unfinished call of a replay reopens them all.
func (p *Printer) find(id string) *call {
	named := func(c *call) bool { return c.id == id }
	if slices.ContainsFunc(p.unfinished, named) {
		p.calls = append(p.unfinished, p.calls...)
		p.unfinished = nil
	}
	if i := slices.IndexFunc(p.calls, named); i >= 0 {
		return p.calls[i]
	}
	return nil
}

// expect notes a call whose input is whole.
func (p *Printer) expect(b message.Block) {
	c := p.find(b.CallID)
	if c == nil {
		c = &call{id: b.CallID}
		p.calls = append(p.calls, c)
	}
	c.name = b.Name
	c.input = string(b.Input)
	c.received = 0
	*c = c.unwrapped()
}

// StartNextCall starts the clock of the first call that has no result, as when the user
// has allowed it.
func (p *Printer) StartNextCall(now time.Time) {
	if len(p.calls) == 0 {
		p.Summary(p.summary)
		return
	}
	first := p.calls[0]
	if first.progress == "" { // with progress, it has been running beside others
		first.began = now
	}
	if first.name != "Read" {
		p.flushReads() // a dialog for this call would hide the live rows
	}
}

// Progress replaces the output that a running call shows.
func (p *Printer) Progress(progress *message.Progress, now time.Time) {
	c := p.find(progress.CallID)
	if c == nil {
		return
	}
	if c.began.IsZero() {
		c.began = now
	}
	c.progress = progress.Text
	c.lines = progress.Lines
	if c.name != "Bash" && c.name != userShell { // a sub-agent's calls name their files in full
		c.progress = strings.ReplaceAll(progress.Text, " "+p.dir+string(filepath.Separator), " ")
	}
}

// Running returns the name of the first tool that has yet to answer, or "".
func (p *Printer) Running() string {
	switch {
	case len(p.calls) == 0:
		return ""
	case p.calls[0].name == userShell:
		return "Bash"
	}
	return p.calls[0].name
}

func (p *Printer) running(c *call, now time.Time) []string {
	var status string
	switch took := now.Sub(c.began); {
	case c.received > maxPeek:
		status = styled.Tokens(c.received) + "B"
	case !c.began.IsZero() && took >= time.Second:
		status = Duration(took)
	}
	if c.lines > 0 {
		status = strings.TrimPrefix(status+", "+plain.Count(c.lines, "line"), ", ")
	}
	tail := p.quote(last(split(c.progress), p.tail), 1)
	if c.name == userShell {
		return tail
	}
	return append([]string{p.row(styled.Cyan, c, styled.Faint.Paint(status))}, tail...)
}

// row draws a call on one line. The subject is cut to make room for the status.
func (p *Printer) row(style styled.Style, c *call, status string) string {
	verb, subject := p.describe(c.unwrapped())
	return p.labelled(style, verb, subject, status)
}

func (p *Printer) labelled(style styled.Style, verb, subject, status string) string {
	if styled.Width(status) > 0 {
		status = "  " + status
	}
	lead := label(style, verb)
	return lead + styled.Cut(subject, max(p.width-styled.Width(lead)-styled.Width(status), minSubject)) + status
}

func label(style styled.Style, verb string) string {
	return "  " + style.Paint(verb) + strings.Repeat(" ", max(len(margin)-2-styled.Width(verb), 1))
}

// quote shows safe lines of output, each cut to about so many rows, or with 0 in full.
func (p *Printer) quote(lines []string, rowsEach int) (rows []string) {
	bar := margin + styled.Faint.Paint("│") + " "
	width := max(p.width-len(margin)-2, 1)
	for _, line := range lines {
		breakUp := styled.Break
		if rowsEach > 0 {
			line = styled.Cut(plain.Head(line, maxPeek), rowsEach*width)
			breakUp = styled.Wrap
		}
		for _, row := range breakUp(line, width) {
			rows = append(rows, bar+row)
		}
	}
	return rows
}

func (p *Printer) readRows() []string {
	if len(p.reads) == 0 {
		return nil
	}
	return hang("read", strings.Join(p.reads, ", "), p.width)
}

func (p *Printer) flushReads() {
	rows := p.readRows()
	p.reads = nil
	p.add(calls, rows...)
}
