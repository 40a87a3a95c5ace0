package dialog

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/tui/look"
	"github.com/skiff/skiff/internal/tui/markdown"
	"github.com/skiff/skiff/message"
)

// A subject is a call as it is shown for consent.
type subject struct {
	title string
	body  flow
	gist  string // why consent is needed, in a line
	// preamble, if set, counts the first rows of the body, which are only context.
	preamble func(width int) int
}

const marking = look.Magenta

func describe(q message.Question, consent message.Decision, env environ.Env) subject {
	reason := exact(consent.Reason)
	if consent.Rule != "" {
		reason += ": " + exact(consent.Rule)
	}
	if consent.Source != "" {
		reason += " in " + exact(shorten(consent.Source, q.Dir, env))
	}
	var (
		s       = subject{gist: marking.Paint(reason)}
		command struct {
			Command    string `json:"command"`
			Background bool   `json:"run_in_background"`
			Unconfined bool   `json:"dangerouslyDisableSandbox"`
		}
		fetch struct {
			URL string `json:"url"`
		}
		change fileChange
	)
	switch {
	case q.Tool == "Bash" && json.Unmarshal(q.Input, &command) == nil:
		s.title = "Run in " + exact(shorten(q.Dir, "", env))
		if command.Background {
			s.title += ", in the background"
		}
		if command.Unconfined {
			s.title += ", outside the sandbox"
		}
		s.title += "?"
		s.body.render = func(width int) []string {
			return append(marked(command.Command, consent.Part, reason, width), unmarked(command.Command, consent, width)...)
		}
	case q.Tool == "WebFetch" && json.Unmarshal(q.Input, &fetch) == nil:
		s.title = "Fetch this page?"
		s.body.render = func(width int) []string { return marked(fetch.URL, consent.Part, reason, width) }
	case (q.Tool == "Edit" || q.Tool == "Write") && json.Unmarshal(q.Input, &change) == nil:
		s.title, s.body.render, s.preamble = change.describe(q, reason, env)
	default:
		s.title = "Use " + exact(q.Tool) + "?"
		lines := markdown.Highlight(indented(q.Input), "json")
		s.body.render = func(width int) (rows []string) {
			for _, line := range lines {
				rows = append(rows, look.Break(line, width)...)
			}
			return append(rows, explain(consent.Part, reason, width)...)
		}
	}
	return s
}

func indented(input json.RawMessage) string {
	var out bytes.Buffer
	if json.Indent(&out, input, "", "  ") != nil {
		return string(input)
	}
	return out.String()
}

// shorten returns a path as it is from dir or from the home folder, if it is in one.
func shorten(path, dir string, env environ.Env) string {
	if rel, err := filepath.Rel(dir, path); dir != "" && err == nil && filepath.IsLocal(rel) {
		return rel
	}
	if rel, err := filepath.Rel(env.Home(), path); env.Home() != "" && err == nil && filepath.IsLocal(rel) {
		return filepath.Join("~", rel)
	}
	return path
}

// marked shows the whole of text, and the reason under the part that it is about.
// An arrow starts each row that only continues a line, since a line break in a
// command means something.
func marked(text, part, reason string, width int) (rows []string) {
	const continued = "↳ "
	text = look.Reveal(text)
	start, end := 0, 0
	if shown := look.Reveal(part); shown != "" && strings.Count(text, shown) == 1 { // of two, either may be meant
		start = strings.Index(text, shown)
		end = start + len(shown)
	}
	at, explained := 0, false
	for line := range strings.SplitSeq(text, "\n") {
		lead, room := "", width
		if look.Width(line) > width {
			room = max(width-look.Width(continued), 1)
		}
		for _, row := range look.Break(line, room) {
			from, to := clamp(start-at, len(row)), clamp(end-at, len(row))
			rows = append(rows, lead+row[:from]+look.Underline.With(marking).Paint(row[from:to])+row[to:])
			if to > from && to-from == end-start {
				rows = append(rows, carets(look.Width(lead+row[:from]), look.Width(row[from:to]), reason, width)...)
				explained = true
			}
			at, lead = at+len(row), look.Faint.Paint(continued)
		}
		at += len("\n")
	}
	if end > start {
		part = "" // it is underlined
	}
	if !explained {
		rows = append(rows, explain(part, reason, width)...)
	}
	return rows
}

// unmarked keeps the rest of a compound command from passing for allowed, since a
// decision names one part only. A single rule that settles it all speaks for itself.
func unmarked(command string, consent message.Decision, width int) []string {
	rest := strings.Replace(command, consent.Part, "", 1)
	if consent.Part == "" || len(consent.Rules) == 1 || !strings.ContainsAny(strings.TrimSpace(rest), ";&|\n`(") {
		return nil
	}
	return wrap(marking, "other parts may need consent too", width)
}

func carets(column, n int, reason string, width int) []string {
	row := pad("", column) + marking.Paint(strings.Repeat("^", n))
	if both := row + " " + marking.Paint(reason); look.Width(both) <= width {
		return []string{both}
	}
	return append([]string{row}, wrap(marking, reason, width)...)
}

// explain gives the reason for a part that cannot be pointed at.
func explain(part, reason string, width int) []string {
	if part != "" && !strings.Contains(reason, exact(part)) {
		reason += ": " + exact(part)
	}
	if reason == "" {
		return nil
	}
	return wrap(marking, reason, width)
}
