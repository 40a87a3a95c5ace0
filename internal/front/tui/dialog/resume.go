package dialog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/editor"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

// maxName is the cells given to a branch or a project.
const maxName = 20

// Resumed is the result of [Resume].
type Resumed struct{ Conversation skiff.Conversation }

// Resume offers the conversations of this project, or after Tab of all. It calls
// list in a command, and sends [Resumed] or [Closed].
func Resume(list func(everywhere bool) []skiff.Conversation, now time.Time) Dialog {
	return &resume{picker: picker{title: "Resume", empty: loadingText}, list: list, now: now}
}

const loadingText = "looking for conversations…"

type resume struct {
	picker
	list       func(everywhere bool) []skiff.Conversation
	now        time.Time
	everywhere bool
}

type listed struct {
	to            *resume
	everywhere    bool
	conversations []skiff.Conversation
}

func (r *resume) Init() tea.Cmd {
	everywhere := r.everywhere
	return func() tea.Msg { return listed{r, everywhere, r.list(everywhere)} }
}

func (r *resume) Update(msg tea.Msg) tea.Cmd {
	if msg, ok := msg.(listed); ok && msg.to == r && msg.everywhere == r.everywhere {
		r.show(msg.conversations)
	}
	key, ok := r.input(msg)
	switch {
	case !ok:
		return nil
	case key == "tab":
		r.everywhere = !r.everywhere
		r.empty = loadingText
		r.offer(nil, nil)
		return r.Init()
	}
	return r.take(key, msg)
}

func (r *resume) show(conversations []skiff.Conversation) {
	var (
		items   []Item
		aliases []string
	)
	for _, c := range conversations {
		branch := brief(c.GitBranch)
		project := ""
		if r.everywhere {
			project = brief(filepath.Base(c.Dir))
		}
		items = append(items, Item{Label: cmp.Or(c.Title, c.ID), Details: []string{
			age(r.now.Sub(c.Modified)), styled.Cut(branch, maxName), cmp.Or(c.From, plain.Count(c.Turns, "turn")), styled.Cut(project, maxName),
		}})
		aliases = append(aliases, branch+" "+project)
	}
	r.empty = "there are no conversations"
	r.result = func(i int) tea.Msg { return Resumed{conversations[i]} }
	r.offer(items, aliases)
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "now"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 24*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func (r *resume) View(width, height int) ([]string, *editor.Position) {
	return r.draw(width, height, func(width int) screen {
		s := r.screen(width)
		s.hint = "tab all projects"
		if r.everywhere {
			s.hint = "tab this project"
		}
		return s
	})
}
