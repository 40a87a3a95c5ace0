package subagent_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/subagent"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

func TestAFailureNamesTheMessagesThatItLost(t *testing.T) {
	fail, reports := make(chan struct{}), make(chan string, 1)
	child := subagent.Child{
		Background: true,
		Close:      func() string { return " FAREWELL" },
		Run: func(context.Context, string) iter.Seq2[message.Event, error] {
			return func(yield func(message.Event, error) bool) {
				<-fail
				yield(message.Event{}, errors.New("CAUSE"))
			}
		},
	}
	team := &subagent.Team{Options: subagent.Options{
		Spawn:   func(context.Context, subagent.Order) (subagent.Child, error) { return child, nil },
		Relay:   func(string, message.Event) {},
		Ended:   func(report string) { reports <- report },
		Changed: func(message.Task) {},
	}}
	defer team.Close()
	for _, prompt := range []string{"first", "second"} { // the same call names the same sub-agent
		if _, err := team.Delegate(t.Context(), &tool.Call{ID: "call"}, prompt, subagent.Order{}); err != nil {
			t.Fatal(err)
		}
	}
	close(fail)
	report := <-reports
	for _, want := range []string{"CAUSE", "never got the last 1 of", "FAREWELL"} {
		if !strings.Contains(report, want) {
			t.Errorf("%q is missing from %q", want, report)
		}
	}
}
