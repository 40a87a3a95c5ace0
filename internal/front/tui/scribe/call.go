package scribe

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/look"
	"github.com/skiff/skiff/message"
)

const (
	// userShell is the name of the call that a ! line is shown as.
	userShell  = "!"
	margin     = "        " // under a row's subject
	tailRows   = 5
	minSubject = 8 // cells
)

// A call is one that has no result yet.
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

// find returns an open call, or nil. Word of a dormant one wakes them all.
func (s *Scribe) find(id string) *call {
	named := func(c *call) bool { return c.id == id }
	if slices.ContainsFunc(s.dormant, named) {
		s.calls, s.dormant = append(s.dormant, s.calls...), nil
	}
	if i := slices.IndexFunc(s.calls, named); i >= 0 {
		return s.calls[i]
	}
	return nil
}

// expect notes a call whose input is whole.
func (s *Scribe) expect(b message.Block) {
	c := s.find(b.CallID)
	if c == nil {
		c = &call{id: b.CallID}
		s.calls = append(s.calls, c)
	}
	c.name = b.Name
	c.input = string(b.Input)
	c.received = 0
	*c = c.unwrapped()
}

// Proceed starts the clock of the first call that has no result, as when the user
// has allowed it.
func (s *Scribe) Proceed(now time.Time) {
	if len(s.calls) == 0 {
		s.Summary(s.summary)
		return
	}
	first := s.calls[0]
	if first.progress == "" { // or it has been running beside others
		first.began = now
	}
	if first.name != "Read" {
		s.flushReads() // now, since a dialog for this call would hide what is live
	}
}

// Progress replaces the output that a running call shows.
func (s *Scribe) Progress(p *message.Progress, now time.Time) {
	c := s.find(p.CallID)
	if c == nil {
		return
	}
	if c.began.IsZero() {
		c.began = now
	}
	c.progress, c.lines = p.Text, p.Lines
	if c.name != "Bash" && c.name != userShell { // a sub-agent's calls name their files in full
		c.progress = strings.ReplaceAll(p.Text, " "+s.dir+string(filepath.Separator), " ")
	}
}

// Running returns the name of the first tool that has yet to answer, or "".
func (s *Scribe) Running() string {
	switch {
	case len(s.calls) == 0:
		return ""
	case s.calls[0].name == userShell:
		return "Bash"
	}
	return s.calls[0].name
}

func (s *Scribe) running(c *call, now time.Time) []string {
	var status string
	switch took := now.Sub(c.began); {
	case c.received > maxPeek:
		status = look.Tokens(c.received) + "B"
	case !c.began.IsZero() && took >= time.Second:
		status = Duration(took)
	}
	if c.lines > 0 {
		status = strings.TrimPrefix(status+", "+plain.Count(c.lines, "line"), ", ")
	}
	tail := s.quote(last(split(c.progress), s.tail), 1)
	if c.name == userShell {
		return tail
	}
	return append([]string{s.row(look.Cyan, c, look.Faint.Paint(status))}, tail...)
}

// row is a call on one line. The subject gives way to the status.
func (s *Scribe) row(style look.Style, c *call, status string) string {
	verb, subject := s.describe(c.unwrapped())
	return s.labelled(style, verb, subject, status)
}

func (s *Scribe) labelled(style look.Style, verb, subject, status string) string {
	if look.Width(status) > 0 {
		status = "  " + status
	}
	lead := label(style, verb)
	return lead + look.Cut(subject, max(s.width-look.Width(lead)-look.Width(status), minSubject)) + status
}

func label(style look.Style, verb string) string {
	return "  " + style.Paint(verb) + strings.Repeat(" ", max(len(margin)-2-look.Width(verb), 1))
}

// quote shows safe lines of output, each cut to about so many rows, or with 0 in full.
func (s *Scribe) quote(lines []string, rowsEach int) (rows []string) {
	bar := margin + look.Faint.Paint("│") + " "
	width := max(s.width-len(margin)-2, 1)
	for _, line := range lines {
		breakUp := look.Break
		if rowsEach > 0 {
			line = look.Cut(head(line, maxPeek), rowsEach*width)
			breakUp = look.Wrap
		}
		for _, row := range breakUp(line, width) {
			rows = append(rows, bar+row)
		}
	}
	return rows
}

func (s *Scribe) readRows() []string {
	if len(s.reads) == 0 {
		return nil
	}
	return hang("read", strings.Join(s.reads, ", "), s.width)
}

func (s *Scribe) flushReads() {
	rows := s.readRows()
	s.reads = nil
	s.add(calls, rows...)
}
