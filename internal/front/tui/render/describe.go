package render

import (
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

// subject returns what a call acts on, safe to show.
func (p *Printer) subject(label message.Label) string {
	text := OneLine(label.Subject)
	switch {
	case label.URL != "":
		text = styled.Address(label.URL)
	case len(label.Paths) > 0:
		text = p.paths(label.Paths...)
	}
	if target := OneLine(label.Target); target != "" && text != "" {
		text = target + ": " + text
	} else {
		text += target
	}
	if label.In != "" {
		text += styled.Faint.Paint(" in ") + p.paths(label.In)
	}
	if label.Detail != "" {
		text += styled.Faint.Paint("  " + OneLine(label.Detail))
	}
	return text
}

// paths shows files by their shortest names, as links.
func (p *Printer) paths(paths ...string) string {
	links := make([]string, len(paths))
	for i, path := range paths {
		links[i] = styled.Link(path, OneLine(fspath.Shorten(path, p.dir, "")))
	}
	return strings.Join(links, ", ")
}
