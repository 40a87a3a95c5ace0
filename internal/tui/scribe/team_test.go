package scribe_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/skiff/skiff/internal/tui/scribe"
	"github.com/skiff/skiff/message"
)

func TestAQuestionNamesItsTeammate(t *testing.T) {
	tasks := func() []message.Task {
		return []message.Task{{ID: "a1", Command: "teammate ada"}, {ID: "b2", Command: "teammate bob"}}
	}
	for agent, want := range map[string]string{"": "", "b2": "teammate bob asks"} {
		s := scribe.New("/shop", 80)
		s.Asker(message.Question{Agent: agent}, tasks)
		if got := strings.TrimSpace(ansi.Strip(strings.Join(s.Take(), "\n"))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
