// Package scribe turns what happens in a conversation into lines for a terminal.
// The live view, the replay of a stored conversation and the pager all use it.
package scribe

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/front/tui/diff"
	"github.com/skiff/skiff/internal/front/tui/look"
	"github.com/skiff/skiff/internal/front/tui/markdown"
	"github.com/skiff/skiff/message"
)

const (
	maxPromptRows = 20
	thoughtRows   = 3
)

// A section is a run of lines that a blank line sets off from others.
type section int

const (
	nothing section = iota
	prompts
	prose
	calls
	notes
)

// A Scribe writes one conversation down. Every line that it returns is safe to show.
type Scribe struct {
	dir   string
	width int
	tail  int  // rows of a running call's output
	full  bool // nothing is shortened, and thinking is shown

	finished  []string
	section   section
	compacted bool   // in this turn
	spent     string // the changes and cost on the last receipt

	stream   *markdown.Stream
	opening  bool   // the stream's next line starts a section
	streamed bool   // the reply's text has come as deltas
	printed  bool   // and some of it is finished
	thought  string // the end of the open thinking block
	block    message.BlockType
	draft    []draftBlock // the reply so far, which no log has yet

	calls   []*call  // those that have no result
	dormant []*call  // those that had none in a replay: they run if their question is put again
	reads   []string // the files of a row that may yet grow
	summary string   // of the calls, until all have their rows
	patches map[string][]diff.Hunk
}

// New returns a Scribe for a conversation in dir.
func New(dir string, width int) *Scribe {
	return &Scribe{dir: dir, width: width, tail: tailRows, stream: markdown.NewStream(width), patches: map[string][]diff.Hunk{}}
}

// SetWidth changes the width of the lines to come.
func (s *Scribe) SetWidth(width int) {
	if width != s.width {
		s.width = width
		s.stream.SetWidth(width)
	}
}

// SetRoom says how many live rows can be seen, so that the output of calls does not
// push the calls themselves out of view.
func (s *Scribe) SetRoom(rows int) {
	printing := 0
	for _, c := range s.calls {
		if c.progress != "" {
			printing++
		}
	}
	s.tail = min(max((rows-len(s.calls))/max(printing, 1), 1), tailRows)
}

// Take returns the lines that have been finished since it was last called.
func (s *Scribe) Take() []string {
	lines := s.finished
	s.finished = nil
	return lines
}

// Live returns the rows that may still change.
func (s *Scribe) Live(now time.Time) (rows []string) {
	open := s.section
	add := func(next section, apart bool, more []string) {
		if len(more) > 0 && (apart || next != open) {
			rows, open = append(rows, ""), next
		}
		rows = append(rows, more...)
	}
	add(calls, false, s.readRows())
	add(prose, s.opening, s.stream.Live())
	add(notes, true, last(s.wrap(thinking, "", strings.TrimSpace(s.thought)), thoughtRows))
	for _, c := range s.calls {
		add(calls, false, s.running(c, now))
	}
	return rows
}

// Transcript returns a function that writes messages in full, with their thinking,
// and then what is under way now. It may run on another goroutine.
func (s *Scribe) Transcript() func(messages []message.Message, width int) []string {
	dir := s.dir
	patches := maps.Clone(s.patches)
	draft := s.draftContent()
	return func(messages []message.Message, width int) []string {
		whole := New(dir, width)
		whole.full, whole.patches = true, patches
		whole.replay(messages)
		if len(draft) > 0 && !isLogged(draft, messages) {
			whole.reply(message.Message{Content: draft}, time.Time{})
		}
		return append(whole.Take(), whole.Live(time.Time{})...)
	}
}

// Replay writes stored messages.
func (s *Scribe) Replay(messages []message.Message) {
	s.replay(messages)
	open := s.calls
	s.Settle()
	s.dormant = open
}

// Abandon writes the calls that [Scribe.Replay] left open as never to be finished.
func (s *Scribe) Abandon() {
	for _, c := range s.dormant {
		s.add(calls, s.row(look.Red, c, look.Red.Paint("no result: skiff stopped")))
	}
	s.dormant = nil
}

func (s *Scribe) replay(messages []message.Message) {
	for _, m := range messages {
		if in, ok := m.Input(); ok {
			s.Input(in, time.Time{})
		}
		s.Message(m, nil, time.Time{})
	}
}

// Input writes what the user said.
func (s *Scribe) Input(in message.Input, now time.Time) {
	s.Settle()
	mark, text := look.Cyan.With(look.Bold).Paint(">"), in.Content.Text()
	if in.Shell {
		mark = look.Magenta.With(look.Bold).Paint("!")
		s.calls = append(s.calls, &call{id: in.ID, name: userShell, began: now})
	}
	if !s.full {
		text = head(text, (maxPromptRows+1)*s.width*4)
	}
	if strings.TrimSpace(text) == "" {
		text = "[image]"
	}
	rows := s.wrap(look.Bold, "  ", text)
	if !s.full && len(rows) > maxPromptRows {
		rows = append(rows[:maxPromptRows], look.Faint.Paint("  … ctrl+o shows the rest"))
	}
	rows[0] = mark + rows[0][1:]
	s.start(prompts, rows...)
	if in.Shell {
		s.section = calls
	}
}

// Aside writes words of the user that start no turn: a command, or a note.
func (s *Scribe) Aside(line string) {
	s.start(prompts, look.Cyan.With(look.Bold).Paint(">")+" "+look.Bold.Paint(OneLine(line)))
}

// Message writes a logged message, but for the user's own words: see [Scribe.Input].
func (s *Scribe) Message(m message.Message, response json.RawMessage, now time.Time) {
	switch {
	case m.Kind == message.Assistant:
		s.reply(m, now)
	case m.Topic == message.TopicShell && len(m.Content) == 3:
		s.finish(m.ID, outcome{text: m.Content[2].Text, effects: m.Effects}, now)
	case m.Topic == message.TopicTask && m.Kind == message.Attachment:
		s.start(notes, s.wrap(look.Faint, "", taskNotice(m.Content.Text()))...)
	case m.Topic == message.TopicTeam && len(m.Content) == 2:
		s.letter(m)
	case m.Compaction != nil:
		s.compaction(m)
	case m.Kind == message.User:
		for _, b := range m.Content {
			if b.Type == message.ToolResultBlock {
				s.finish(b.CallID, outcome{b.Content.Text(), b.IsError, m.Effects, response}, now)
			}
		}
	}
}

func (s *Scribe) compaction(m message.Message) {
	text := fmt.Sprintf("compacted %s -> %s", look.Tokens(m.Compaction.TokensBefore), look.Tokens(m.Compaction.TokensAfter))
	switch {
	case m.Topic != message.TopicCompactBoundary:
		s.Note(text + " · old results were set aside")
	case s.full:
		s.Note(text)
		s.Markdown(unwrapped(m.Content.Text()))
	default:
		s.compacted = true
		s.Note(text + " · ctrl+o shows the summary")
	}
}

// taskNotice is what a person needs of a notice about work in the background. What
// they did themselves needs none.
func taskNotice(text string) string {
	text = unwrapped(text)
	if strings.HasPrefix(text, "The user") {
		return ""
	}
	text, _, _ = strings.Cut(text, " Output file: ")
	text, _, _ = strings.Cut(text, " Its report is data:")
	_, named, _ := strings.Cut(text, ` ("`)
	end := strings.LastIndex(named, `") `)
	if end < 0 {
		return text
	}
	return `in the background, "` + named[:end+1] + strings.TrimSuffix(named[end+2:], ".")
}

// unwrapped returns the text of an attachment without the tags that mark it for the model.
func unwrapped(text string) string {
	return strings.TrimSpace(strings.NewReplacer("<system-reminder>", "", "</system-reminder>", "").Replace(text))
}

// Settle finishes all that is live, as when a turn ends.
func (s *Scribe) Settle() {
	s.endText()
	s.flushReads()
	s.forgetReply()
	s.calls = nil
	s.dormant = nil
	s.summary = ""
}

// Note writes an untrusted remark, faintly.
func (s *Scribe) Note(text string) { s.add(notes, s.wrap(look.Faint, "", text)...) }

// Warn writes an untrusted warning or error.
func (s *Scribe) Warn(text string) { s.add(notes, s.wrap(look.Red, "", text)...) }

// Text writes untrusted text, such as a command's answer. What does not fit a row is
// indented, so that a table can still be read. A last word that is too long even so,
// such as a path, is left for the terminal to fold, so that it copies exactly.
func (s *Scribe) Text(text string) {
	const indent = "    "
	for _, line := range split(text) {
		first := look.Wrap(line, s.width)[0]
		_, rest, _ := strings.Cut(line, first)
		rows := s.wrap(look.Plain, indent, strings.TrimSpace(rest))
		if word, apart := strings.CutPrefix(rest, " "); apart && len(rows) > 1 && len(strings.Fields(word)) == 1 {
			rows = []string{indent + strings.TrimSpace(word)}
		}
		s.add(notes, append([]string{first}, rows...)...)
	}
}

// Lines writes lines that are safe already.
func (s *Scribe) Lines(lines ...string) { s.add(notes, lines...) }

// Markdown writes untrusted Markdown.
func (s *Scribe) Markdown(text string) { s.start(prose, markdown.Render(text, s.width)...) }

// add finishes lines, in the open section if that is of their kind.
func (s *Scribe) add(kind section, lines ...string) {
	if len(lines) == 0 {
		return
	}
	s.flushReads()
	if kind != s.section {
		s.start(kind, lines...)
		return
	}
	s.finished = append(s.finished, lines...)
}

// start finishes lines in a new section.
func (s *Scribe) start(kind section, lines ...string) {
	if len(lines) == 0 {
		return
	}
	s.flushReads()
	if s.section != nothing {
		s.finished = append(s.finished, "")
	}
	s.finished, s.section = append(s.finished, lines...), kind
}
