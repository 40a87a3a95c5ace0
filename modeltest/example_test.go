package modeltest_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func Example() {
	server := modeltest.New(
		modeltest.Use("Weather", `{"city":"Oslo"}`),
		modeltest.StepFunc(func(req *modeltest.Request) modeltest.Reply {
			return modeltest.Say("Expect " + req.Results()[0].Content.Text() + ".")
		}),
	)

	// An agent needs only server.Env(). This client is written out by hand.
	ask := func(messages ...string) message.Block {
		req, _ := http.NewRequest(http.MethodPost, server.URL+"/v1/messages", strings.NewReader(`{
			"model": "claude-sonnet-5-6", "max_tokens": 1000,
			"tools": [{"name": "Weather", "input_schema": {"type": "object"}}],
			"messages": [`+strings.Join(messages, ",")+`]}`))
		req.Header.Set("X-Api-Key", modeltest.Key)
		req.Header.Set("Anthropic-Version", "2023-06-01")
		resp, err := server.Client().Do(req)
		if err != nil {
			log.Fatal(err)
		}
		defer resp.Body.Close()
		reply := struct{ Content message.Content }{message.Content{message.Text(resp.Status)}}
		if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
			log.Fatal(err)
		}
		return reply.Content[0]
	}

	question := `{"role": "user", "content": "Do I need a coat?"}`
	call := ask(question)
	fmt.Println(call.Name, string(call.Input))

	callJSON, _ := json.Marshal(call)
	fmt.Println(ask(question,
		`{"role": "assistant", "content": [`+string(callJSON)+`]}`,
		`{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "`+call.CallID+`", "content": "sleet"}]}`,
	).Text)

	fmt.Println(ask(`{"role": "user", "content": " "}`).Text)
	fmt.Println(server.Close())
	// Output:
	// Weather {"city":"Oslo"}
	// Expect sleet.
	// 400 Bad Request
	// modeltest: request 3: messages.0.content.0: text content blocks must contain non-whitespace text
}
