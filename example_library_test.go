package skiff_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// A permission callback is a case in the loop over events. It hears of each call
// that neither a rule nor the mode settles.
func ExampleSession_Answer() {
	model := modeltest.New(
		modeltest.Use("Bash", `{"command": "expr 6 + 7"}`),
		modeltest.Use("Bash", `{"command": "make deploy"}`),
		modeltest.Say("I may not deploy."),
	)
	defer model.Close()

	decide := func(q *message.Question) message.Answer {
		var input struct{ Command string }
		if q.Tool == "Bash" && json.Unmarshal(q.Input, &input) == nil && input.Command == "expr 6 + 7" {
			return message.Answer{Allow: true}
		}
		return message.Answer{Reason: "That command is not on the list."}
	}

	session, err := skiff.New(skiff.Options{Dir: os.TempDir(), Env: model.Env(), Ephemeral: true, Attended: true})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for event, err := range session.Run(context.Background(), "Add up, then deploy.") {
		if err == nil && event.Type == message.QuestionAsked {
			answer := decide(event.Question)
			fmt.Printf("%s: %v\n", event.Question.Consent.Part, answer.Allow)
			err = session.Answer(event.Question.ID, answer)
		}
		if err != nil {
			log.Panic(err)
		}
	}
	// Output:
	// expr 6 + 7: true
	// make deploy: false
}

// A parrot is a provider that says the user's last words back.
type parrot struct{}

func (parrot) Name() string { return "parrot" }

func (parrot) Stream(_ context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return func(yield func(message.Delta, error) bool) {
		heard := req.Messages[len(req.Messages)-1].Content
		block := message.Text(strings.ToUpper(heard[len(heard)-1].Text))
		if yield(message.Delta{Type: message.BlockEnd, Block: &block}, nil) {
			yield(message.Delta{Type: message.ReplyEnd, Reply: &message.Reply{Stop: message.StopEndTurn}}, nil)
		}
	}
}

// A provider of one's own need yield only each finished block, and the reply's end.
func Example_provider() {
	session, err := skiff.New(skiff.Options{Dir: os.TempDir(), Provider: parrot{}, Model: "polly", Ephemeral: true})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for event, err := range session.Run(context.Background(), "pieces of eight") {
		if err != nil {
			log.Panic(err)
		}
		if event.Type == message.TurnEnded {
			fmt.Println(event.Result.Text)
		}
	}
	// Output: PIECES OF EIGHT
}

// The conversation does not wait for the reader of its events, until 1,024 are
// unread. This observer is so slow that the tool has run before it is done with
// the reply that called it.
func Example_observer() {
	model := modeltest.New(modeltest.Blocks(message.Text("Ringing."), modeltest.Call("Ring", nil)), modeltest.Say("It rang."))
	defer model.Close()

	rung := make(chan struct{})
	ring := tool.New("Ring", "Ring the bell.", func(context.Context, struct{}) (string, error) {
		close(rung)
		return "ding", nil
	})
	observe := func(reply *message.Message) {
		<-rung
		fmt.Printf("%s (%s)\n", reply.Content.Text(), reply.Reply.Stop)
	}

	session, err := skiff.New(skiff.Options{Dir: os.TempDir(), Env: model.Env(), Tools: []tool.Tool{ring}, Ephemeral: true})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for event, err := range session.Run(context.Background(), "Ring the bell.") {
		if err != nil {
			log.Panic(err)
		}
		if event.Type == message.MessageAdded && event.Message.Kind == message.Assistant {
			observe(event.Message)
		}
	}
	// Output:
	// Ringing. (tool_use)
	// It rang. (end_turn)
}

// A test scripts the model, runs the agent, and looks at what the model was sent.
// Closing the server reports any request that the real service would refuse.
func Example_test() {
	model := modeltest.New(
		modeltest.Use("Stock", `{"item": "anchors"}`),
		modeltest.StepFunc(func(req *modeltest.Request) modeltest.Reply {
			result := req.Results()[0]
			return modeltest.Say(fmt.Sprintf("failed: %v, with %q", result.IsError, result.Content.Text()))
		}),
	)
	type query struct {
		Item string `json:"item"`
	}
	stock := tool.New("Stock", "Count an item.", func(_ context.Context, q query) (string, error) {
		return "", fmt.Errorf("We do not sell %s.", q.Item)
	})

	session, err := skiff.New(skiff.Options{
		Dir: os.TempDir(), Env: model.Env(), Ephemeral: true, Tools: []tool.Tool{stock}, BuiltInTools: []string{},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for event, err := range session.Run(context.Background(), "Any anchors?") {
		if err != nil {
			log.Panic(err)
		}
		if event.Type == message.TurnEnded {
			fmt.Println(event.Result.Text)
		}
	}
	fmt.Println("offered:", model.Requests()[0].ToolNames())
	fmt.Println("invalid requests:", model.Close())
	// Output:
	// failed: true, with "We do not sell anchors."
	// offered: [Stock]
	// invalid requests: <nil>
}
