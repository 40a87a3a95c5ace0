package transcript

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/skiff/skiff/message"
)

// A claudeLink is a row's place in the tree that a file of Claude Code's holds.
type claudeLink struct {
	Type          string `json:"type"`
	Subtype       string `json:"subtype"`
	UUID          string `json:"uuid"`
	Parent        string `json:"parentUuid"`
	LogicalParent string `json:"logicalParentUuid"` // what a compaction followed
	IsSidechain   bool   `json:"isSidechain"`
	claudeTitles
}

type claudeTitles struct {
	Name  string `json:"customTitle"`
	Title string `json:"aiTitle"`
}

func (t *claudeTitles) update(newer claudeTitles) {
	t.Name = cmp.Or(newer.Name, t.Name)
	t.Title = cmp.Or(newer.Title, t.Title)
}

// A claudeRow is what skiff reads of a row in that tree.
type claudeRow struct {
	claudeLink
	Timestamp string `json:"timestamp"`
	Cwd       string `json:"cwd"`
	GitBranch string `json:"gitBranch"`

	Message struct {
		ID      string          `json:"id"`
		Model   string          `json:"model"`
		Content message.Content `json:"content"`
	} `json:"message"`
	IsMeta           bool            `json:"isMeta"`
	IsCompactSummary bool            `json:"isCompactSummary"`
	Response         json.RawMessage `json:"toolUseResult"` // each tool has its own shape
	Attachment       json.RawMessage `json:"attachment"`    // each type of attachment has its own shape

	Compaction struct {
		Trigger   string                   `json:"trigger"`
		Before    int                      `json:"preTokens"`
		After     int                      `json:"postTokens"`
		Preserved struct{ UUIDs []string } `json:"preservedMessages"`
	} `json:"compactMetadata"`
}

// isReply reports whether a row is the model's reply. Claude Code logs errors as replies too.
func (r *claudeRow) isReply() bool {
	return r.Type == "assistant" && !r.IsSidechain && r.Message.Model != "<synthetic>"
}

// words splits a user's row into what they typed and what Claude Code added to
// it. Results, and the echo of commands that no model saw, are in neither.
func (r *claudeRow) words() (typed, added message.Content) {
	for _, b := range r.Message.Content {
		starts := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(b.Text, prefix) })
		}
		switch {
		case b.Type == message.ToolResultBlock || starts("<command-name>", "<local-command-"):
		case r.IsMeta || r.IsCompactSummary || starts("<system-reminder>", "<task-notification>", "<bash-", "<ide_", "[Request interrupted"):
			added = append(added, b)
		case starts("<command-message>"):
			typed = append(typed, message.Text(strings.TrimSpace(element(b.Text, "command-name")+" "+element(b.Text, "command-args"))))
		default:
			typed = append(typed, b)
		}
	}
	return typed, added
}

func element(text, name string) string {
	_, text, _ = strings.Cut(text, "<"+name+">")
	text, _, _ = strings.Cut(text, "</"+name+">")
	return text
}

// A claudeOutline is what a first reading of a file learns. It holds none of its text.
type claudeOutline struct {
	claudeTitles
	lines   []lineRole
	damaged int
}

// A lineRole is what a line is to the conversation.
type lineRole byte

const (
	outside   lineRole = iota // bookkeeping, a sub-agent's row, or damage
	offBranch                 // it was rewound, or is part of parallel calls
	onBranch
)

// outlineClaude finds the branch that ends with the last message.
func outlineClaude(r io.Reader) (o claudeOutline, err error) {
	var parents []int // always earlier lines, so no file can hold a loop
	places := map[string]int{}
	previous := -1
	leaf := -1
	lines := scanRows(r)
	for place := 0; lines.Scan(); place++ {
		o.lines = append(o.lines, outside)
		parents = append(parents, -1)
		var link claudeLink
		if json.Unmarshal(lines.Bytes(), &link) != nil {
			o.damaged++
			continue
		}
		o.update(link.claudeTitles)
		if link.UUID == "" || link.IsSidechain {
			continue
		}
		if parent, ok := places[cmp.Or(link.Parent, link.LogicalParent)]; ok {
			parents[place] = parent
		} else if link.Parent != "" || link.Subtype == message.TopicCompactBoundary {
			parents[place] = previous // bridges the gap that damage leaves
		}
		o.lines[place] = offBranch
		places[link.UUID] = place
		previous = place
		if link.Type == "user" || link.Type == "assistant" || link.Type == "attachment" {
			leaf = place
		}
	}
	for place := leaf; place >= 0; place = parents[place] {
		o.lines[place] = onBranch
	}
	return o, lines.Err()
}
