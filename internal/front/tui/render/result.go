package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const (
	maxShellLines = 100 // of a command that the user ran
	evidenceRows  = 3   // for one line of a failure
	// agentStopped begins the result of a sub-agent that the user interrupted.
	agentStopped = "The sub-agent stopped early: it was interrupted"
)

// An outcome is a call's result.
type outcome struct {
	text     string
	failed   bool
	effects  *message.Effects
	response json.RawMessage // nil in a stored conversation
}

func (p *Printer) finish(id string, o outcome, now time.Time) {
	c := p.find(id)
	if c == nil {
		return
	}
	p.calls = slices.DeleteFunc(p.calls, func(other *call) bool { return other == c })
	defer p.StartNextCall(now)
	if o.effects == nil {
		o.effects = &message.Effects{}
	}
	switch {
	case c.name == userShell:
		p.add(calls, p.shellRows(o)...)
	case len(o.effects.Files) > 0:
		for _, file := range o.effects.Files {
			p.add(calls, p.fileRows(file)...)
		}
	case c.name == "Bash":
		p.add(calls, p.commandRows(c, o)...)
	case c.name == "ExitPlanMode" && strings.HasPrefix(o.text, "The user"):
		if p.full {
			p.Markdown(c.field("plan"))
		}
		verdict, _, _ := strings.Cut(strings.TrimPrefix(o.text, "The user "), ".")
		verdict, _, _ = strings.Cut(verdict, ",")
		p.add(calls, label(styled.Faint, "plan")+OneLine(strings.Replace("you "+verdict, "wants", "want", 1)))
	case o.failed:
		p.add(calls, p.row(styled.Red, c, failure(o.text)))
		p.add(calls, p.errorTail(split(o.text))...)
	case c.name == "Read":
		if path := p.Path(c.field("file_path")); !slices.Contains(p.reads, path) {
			p.reads = append(p.reads, path)
		}
	case c.name == "Edit" || c.name == "Write":
		p.add(calls, p.changeRows(c, o)...)
	case c.name == "AskUserQuestion":
		for _, line := range split(o.text) {
			if answer, ok := strings.CutPrefix(line, "- "); ok {
				p.add(calls, hang("ask", answer, p.width)...)
			}
		}
	case c.name == "TodoWrite":
		if p.full || Done(o.effects.Todos) == len(o.effects.Todos) {
			p.add(calls, Todos(o.effects.Todos, p.width)...)
		}
	case c.name == "EnterPlanMode":
		p.add(calls, label(styled.Faint, "plan")+"nothing is changed until you agree to one")
	default:
		p.add(calls, p.row(styled.Faint, c, styled.Faint.Paint(tally(c, o))))
		if p.full {
			p.add(calls, p.quote(split(o.text), 0)...)
		}
	}
}

// tally is what a call that went well came to, in a few words or none.
func tally(c *call, o outcome) string {
	get := func(name string) gjson.Result { return gjson.GetBytes(o.response, name) }
	switch {
	case strings.HasPrefix(c.name, "mcp__"): // its response may have any shape
		if n := len(split(o.text)); n > 0 {
			return plain.Count(n, "line")
		}
	case get("numFiles").Exists():
		return plain.Count(int(get("numFiles").Int()), "file")
	case get("matches").IsArray():
		return fmt.Sprint(get("matches.#").Int(), " loaded")
	case get("agentId").Exists() && get("status").Str == "async_launched":
		return "in the background"
	case get("agentId").Exists():
		facts := []string{plain.Count(int(get("totalToolUseCount").Int()), "call"), styled.Tokens(int(get("totalTokens").Int())) + " tokens"}
		if took := time.Duration(get("totalDurationMs").Int()) * time.Millisecond; took >= time.Second {
			facts = append(facts, Duration(took))
		}
		return strings.Join(facts, ", ")
	}
	return ""
}

// failure is the status of a call that failed, or that the user kept from running.
func failure(text string) string {
	switch {
	case strings.HasPrefix(text, "The user interrupted"), strings.HasPrefix(text, "Interrupted"), strings.HasPrefix(text, agentStopped):
		return styled.Red.Paint("stopped")
	case strings.HasPrefix(text, "The user"):
		return styled.Red.Paint("refused")
	}
	return styled.Red.With(styled.Bold).Paint("FAILED")
}

// errorTail is the end of what a failed call said. What the user did needs none.
func (p *Printer) errorTail(lines []string) []string {
	switch {
	case p.full:
		return p.quote(lines, 0)
	case len(lines) > 0 && (strings.HasPrefix(lines[0], "The user") || lines[0] == agentStopped):
		return nil
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Trim(line, " -=_") == "" }) // blanks and rules say nothing
	return p.quote(last(lines, tailRows), evidenceRows)
}

// cutVerdict parts a command's output from the line that says how it failed.
func cutVerdict(text string) (verdict string, output []string) {
	output = split(text)
	if len(output) == 0 {
		return "", nil
	}
	if code, ok := strings.CutPrefix(output[0], "Exit code "); ok {
		return failure("") + styled.Red.Paint(" exit "+plain.Head(code, 4)), output[1:]
	}
	switch {
	case strings.HasPrefix(text, "Timed out after"):
		return failure("") + styled.Red.Paint(" timed out"), output[1:]
	case strings.HasPrefix(text, "Interrupted before"):
		return failure(text), output[1:]
	}
	return "", output
}

func (p *Printer) commandRows(c *call, o outcome) (rows []string) {
	style := styled.Faint
	output := split(o.text)
	var facts []string
	if o.failed {
		verdict, rest := cutVerdict(o.text)
		if verdict == "" {
			verdict = failure(o.text)
		}
		style = styled.Red
		output = rest
		facts = []string{verdict}
	}
	if took := o.effects.Duration; took >= time.Second {
		facts = append(facts, styled.Faint.Paint(Duration(took)))
	}
	switch {
	case gjson.GetBytes(o.response, "backgroundTaskId").Exists(), len(o.response) == 0 && !o.failed && c.field("run_in_background") == "true":
		facts = append(facts, styled.Faint.Paint("in the background"))
	case !o.failed && o.text != "(no output)" || len(output) > tailRows:
		facts = append(facts, styled.Faint.Paint(plain.Count(printed(output), "line")))
	}
	for len(facts) > 1 && len(margin)+minSubject+styled.Width("  "+strings.Join(facts, ", ")) > p.width {
		facts = facts[:len(facts)-1]
	}
	rows = []string{p.row(style, c, strings.Join(facts, styled.Faint.Paint(", ")))}
	if command := c.field("command"); p.full && !strings.Contains(rows[0], command) {
		rows = append(rows, p.wrap(styled.Plain, margin, command)...)
	}
	if o.failed || p.full {
		rows = append(rows, p.errorTail(output)...)
	}
	return rows
}

// printed counts the lines of a command's output, with those that were cut from it.
func printed(output []string) int {
	for _, line := range output {
		if note, ok := strings.CutPrefix(line, "[Middle cut from "); ok {
			var bytes, lines int
			if _, err := fmt.Sscanf(note, "%d bytes, %d lines", &bytes, &lines); err == nil {
				return lines
			}
		}
	}
	return len(output)
}

// shellRows shows the output that the user asked for, as their own shell would.
func (p *Printer) shellRows(o outcome) (rows []string) {
	verdict, output := cutVerdict(o.text)
	if over := len(output) - maxShellLines; over > 0 && !p.full {
		rows = []string{styled.Faint.Paint(fmt.Sprintf("… ctrl+o shows %s before these", plain.Count(over, "line")))}
		output = output[over:]
	}
	rows = append(rows, output...)
	if verdict != "" {
		rows = append(rows, verdict)
	}
	return rows
}

// Summary writes the small model's account of a batch of calls, under its last row.
// If other lines have followed that row, it is too late.
func (p *Printer) Summary(text string) {
	p.summary = ""
	if len(p.calls) > 0 {
		p.summary = text
	} else if p.section == calls || len(p.reads) > 0 {
		p.add(calls, p.wrap(thinking, "  ", OneLine(text))...)
	}
}
