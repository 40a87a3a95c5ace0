package render_test

import (
	"testing"

	"github.com/skiff/skiff/internal/front/tui/render"
	"github.com/skiff/skiff/message"
)

func TestAQuestionNamesItsTeammate(t *testing.T) {
	tasks := []message.Task{{ID: "a1", Command: "teammate ada"}, {ID: "b2", Command: "teammate bob", Description: "Porter"}}
	for agent, want := range map[string]string{"": "", "b2": "teammate bob asks · Porter", "c3": "a sub-agent asks"} {
		if got := render.NewPrinter("/shop", 80).Asker(message.Question{Agent: agent}, tasks); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
