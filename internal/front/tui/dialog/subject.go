package dialog

import (
	"bytes"
	"encoding/json"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/front/tui/markdown"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

// A subject is a call as it is shown for consent.
type subject struct {
	title  string
	body   cachedRows
	pinned string // why consent is needed, in a line
	// preamble, if set, counts the first rows of the body, which are only context.
	preamble func(width int) int
}

const markStyle = styled.Magenta

func describe(q message.Question, consent message.Decision, env environ.Env) subject {
	reason := revealLine(consent.Reason)
	if consent.Rule != "" {
		reason += ": " + revealLine(consent.Rule)
	}
	if consent.Source != "" {
		reason += " in " + revealLine(fspath.Shorten(consent.Source, q.Dir, env.Home()))
	}
	var (
		s       = subject{pinned: markStyle.Paint(reason)}
		command struct {
			Command    string `json:"command"`
			Background bool   `json:"run_in_background"`
			Unconfined bool   `json:"dangerouslyDisableSandbox"`
		}
		fetch struct {
			URL string `json:"url"`
		}
		read struct {
			Path string `json:"file_path"`
		}
		change fileChange
	)
	switch {
	case q.Tool == "Bash" && json.Unmarshal(q.Input, &command) == nil:
		s.title = "Run in " + revealLine(fspath.Shorten(q.Dir, "", env.Home()))
		if command.Background {
			s.title += ", in the background"
		}
		if command.Unconfined {
			s.title += ", outside the sandbox"
		}
		s.title += "?"
		others := otherParts(command.Command, consent, q.Dir, env)
		s.body.render = func(width int) []string {
			return append(marked(command.Command, consent.Part, others, reason, width), nameOthers(others, width)...)
		}
	case q.Tool == "WebFetch" && json.Unmarshal(q.Input, &fetch) == nil:
		s.title = "Fetch this page?"
		s.body.render = func(width int) []string { return marked(fetch.URL, consent.Part, nil, reason, width) }
	case q.Tool == "Read" && json.Unmarshal(q.Input, &read) == nil:
		s.title = "Read this file?"
		s.body.render = func(width int) []string { return marked(read.Path, consent.Part, nil, reason, width) }
	case (q.Tool == "Edit" || q.Tool == "Write") && json.Unmarshal(q.Input, &change) == nil:
		s.title, s.body.render, s.preamble = change.describe(q, reason, env)
	default:
		s.title = "Use " + revealLine(q.Tool) + "?"
		lines := markdown.Highlight(indented(q.Input), "json")
		s.body.render = func(width int) (rows []string) {
			for _, line := range lines {
				rows = append(rows, styled.Break(line, width)...)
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
