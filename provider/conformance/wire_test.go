package conformance_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

var update = flag.Bool("update", false, "rewrite the files that the check against OpenAI's SDK reads")

// TestOpenAIWire pins the files that the module in provider/openai/sdkcheck
// compares with the types of OpenAI's own SDK.
func TestOpenAIWire(t *testing.T) {
	const pixel = "GIF89a\x01\x00\x01\x00\x00\x00\x00;"
	reply := modeltest.Blocks(modeltest.Think("Both files matter."), message.Text("I will read the two files."),
		modeltest.Call("Read", `{"path":"notes/harbour.txt"}`), modeltest.Call("Read", `{"path":"chart.gif"}`))
	reply.Usage = &message.Usage{Input: 10, Output: 20, CacheRead: 300, CacheWrite: 4000}
	for _, s := range openAISubjects() {
		s.run(t, script(reply, modeltest.Say("Done.")), func(t *trial) {
			t.req.Effort, t.req.CacheKey, t.req.Model.Efforts = provider.EffortHigh, "conversation", []provider.Effort{provider.EffortHigh}
			t.say(message.Image("image/gif", []byte(pixel)), message.PDF([]byte("%PDF-1.4")))
			content, _ := t.ask()
			pin(t.T, s.name+".stream.txt", t.answer.Bytes())

			t.say(resultOf(content.Calls()[0], message.Text("High tide at six.")))
			t.say(resultOf(content.Calls()[1], message.Text("A chart."), message.Image("image/gif", []byte(pixel))))
			t.ask()
			var body bytes.Buffer
			check(t.T, json.Indent(&body, t.received().Body, "", "  "))
			pin(t.T, s.name+".request.json", append(body.Bytes(), '\n'))
		})
	}
}

func pin(t *testing.T, name string, got []byte) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		check(t, os.WriteFile(path, got, 0o644))
	}
	want, err := os.ReadFile(path)
	check(t, err)
	same(t, name+": run with -update, and then the tests in provider/openai/sdkcheck", string(got), string(want))
}
