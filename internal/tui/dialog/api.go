package dialog

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/tui/editor"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// Ask returns the dialog that puts q: a permission, a plan or choices. It sends
// [Answered]. The caller prints a plan first, and again on [PlanEdited].
func Ask(q message.Question, env environ.Env) Dialog { return unbuilt{} }

// PlanEdited says that the user changed the plan's file. The dialog stays open.
type PlanEdited struct{ Text string }

// Trusted is the result of [Trust].
type Trusted struct{ Trust bool }

// Trust asks whether to switch on what a project brings. It lists withheld, pages
// files on request, and sends [Trusted], or [Closed] on Ctrl+C.
func Trust(withheld, files []string) Dialog { return unbuilt{} }

// A Turn is a point to go back to. A session's turn converts to it.
type Turn struct {
	ID      string
	Time    time.Time
	Input   message.Input
	Changes message.Changes
}

// Rewound is the result of [Rewind]: a turn and what to put back, or else Undo.
type Rewound struct {
	Turn                Turn
	Conversation, Files bool
	Undo                bool
}

// Rewind offers turns, given oldest first, and with canUndo to take back the last
// rewind. It calls preview in a command, and sends [Rewound] or [Closed].
func Rewind(turns []Turn, preview func(turnID string) (message.Changes, error), canUndo bool) Dialog {
	return unbuilt{}
}

// An Item is a row of a picker.
type Item struct {
	ID      string
	Label   string
	Details []string // columns after the label
}

// Picked is the result of [Pick].
type Picked struct {
	Title string // the picker's
	Item  Item
}

// Pick offers items to filter by typing, and sends [Picked] or [Closed].
func Pick(title string, items []Item) Dialog { return unbuilt{} }

// A Conversation is one to resume. A session's conversation converts to it.
type Conversation struct {
	ID        string
	Dir       string
	GitBranch string
	Title     string
	Turns     int
	Modified  time.Time
}

// Resumed is the result of [Resume].
type Resumed struct{ Conversation Conversation }

// Resume offers the conversations of this project, or after Tab of all. It calls
// list in a command, and sends [Resumed] or [Closed].
func Resume(list func(everywhere bool) []Conversation, now time.Time) Dialog { return unbuilt{} }

// ModelPicked is the result of [Model].
type ModelPicked struct {
	ID     string
	Effort provider.Effort // "auto" is the model's own
	Save   bool            // keep it beyond this session
}

// Model offers models, each with the price of rereading a context of so many
// tokens. It sends [ModelPicked] or [Closed].
func Model(models []provider.Model, currentID string, effort provider.Effort, contextTokens int) Dialog {
	return unbuilt{}
}

// Pager shows styled lines, which content must have made safe, from their start or
// with atEnd from their end. It calls content from View, once for each width, and
// breaks lines that are too wide. It sends [Closed].
func Pager(title string, content func(width int) []string, atEnd bool) Dialog { return unbuilt{} }

type unbuilt struct{}

func (unbuilt) Init() tea.Cmd                              { return nil }
func (unbuilt) Update(tea.Msg) tea.Cmd                     { return nil }
func (unbuilt) View(int, int) ([]string, *editor.Position) { return nil, nil }
func (unbuilt) FullScreen() bool                           { return false }
