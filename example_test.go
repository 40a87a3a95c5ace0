package skiff_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/tool"
)

// An agent with one tool of its own. A scripted server stands in for the model;
// for a real one, pass os.Environ() with ANTHROPIC_API_KEY set.
func Example() {
	model := modeltest.New(modeltest.Use("Stock", `{"item": "rope"}`), modeltest.Say("There are 12 left."))
	defer model.Close()

	type query struct {
		Item string `json:"item" jsonschema:"what to look for"`
	}
	stock := tool.New("Stock", "Count an item in the warehouse.", func(_ context.Context, q query) (string, error) {
		fmt.Println("counting", q.Item)
		return "12", nil
	})

	session, err := skiff.New(skiff.Options{Dir: os.TempDir(), Env: model.Env(), Tools: []tool.Tool{stock}, Ephemeral: true})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for event, err := range session.Run(context.Background(), "How much rope is there?") {
		if err != nil {
			log.Panic(err)
		}
		if event.Result != nil {
			fmt.Println(event.Result.Text)
		}
	}
	// Output:
	// counting rope
	// There are 12 left.
}
