package acp_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/racetest"
	"github.com/skiff/skiff/modeltest"
)

// raw returns a way to send a line and read the next, and the rest of the replies.
func (p *project) raw() (exchange func(parts ...string) string, replies *bufio.Reader) {
	in, out, _ := p.serve()
	replies = bufio.NewReader(out)
	return func(parts ...string) string {
		for _, part := range append(parts, "\r\n") {
			must(io.WriteString(in, part))
		}
		return must(replies.ReadString('\n'))
	}, replies
}

const newSession = `{"jsonrpc":"2.0","id":5,"method":"session/new","params":{"cwd":%q,"mcpServers":[]}}`

func TestBadLinesAreAnsweredAndTheConversationGoesOn(t *testing.T) {
	p := newProject(t, modeltest.Say("Hi"))
	exchange, replies := p.raw()
	has(t, exchange("\nnot json"), `"id":null`, "-32700")
	has(t, exchange(`[]`), "not a JSON object")
	has(t, exchange("\uFEFF", `{"jsonrpc":"2.0","id":1,"method":"no/such"}`), `"id":1`, "-32601")
	has(t, exchange(`{"jsonrpc":"2.0","id":7,"params":{}}`), `"id":7`, "-32600")
	has(t, exchange(`{"jsonrpc":"2.0","id":2,"method":"session/new","params":{"cwd":7}}`), `"id":2`, "-32602")

	// The id comes before any update that bears it.
	id := gjson.Get(exchange(fmt.Sprintf(newSession, p.dir)), "result.sessionId")
	has(t, must(replies.ReadString('\n')), "available_commands_update", id.Raw)
	has(t, exchange(`{"jsonrpc":"2.0","id":6,"method":"session/prompt","params":{"sessionId":`, id.Raw, `,"prompt":[{"type":"text","text":"go"}]}}`), "Hi")
	// The rest is left unread, which must not hold up the end.
}

func TestLongLines(t *testing.T) {
	racetest.SkipBulk(t)
	p := newProject(t, modeltest.Say("Hi"))
	exchange, replies := p.raw()
	has(t, exchange(`{"jsonrpc":"2.0","id":3,"method":"initialize","params":"`, strings.Repeat("x", 10<<20), `"}`), `"id":3`, "9 MB")
	has(t, exchange(`{"jsonrpc":"2.0","id":4,"method":"session/prompt","params":"`, strings.Repeat("x", 129<<20), `"}`), `"id":4`, "128 MB")

	id := gjson.Get(exchange(fmt.Sprintf(newSession, p.dir)), "result.sessionId")
	has(t, must(replies.ReadString('\n')), "available_commands_update", id.Raw)

	// A prompt may be longer than the library reads.
	has(t, exchange(`{"jsonrpc":"2.0","id":6,"method":"session/prompt",`,
		`"params":{"sessionId":`, id.Raw, `,"prompt":[`, strings.Repeat(" ", 11<<20), `{"type":"text","text":"long one"}]}}`), "Hi")
	has(t, p.told(), "long one")
}

func TestABufferMayBeLongerThanTheLibraryReads(t *testing.T) {
	racetest.SkipBulk(t)
	p := newProject(t, modeltest.Use("Read", args{"file_path": "a", "limit": 1}), modeltest.Say("Hi"))
	e := p.connect(map[string]string{p.write("a", "on disk\n"): strings.Repeat("an unsaved line\n", 700_000)})
	e.say(e.open(), "go")
	has(t, p.told(), "1\tan unsaved line")
}
