// Package recall is the tool with which the model reads its own transcript.
package recall

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// Name is the name of the tool.
const Name = "Recall"

var (
	//go:embed recall.md
	description string
	//go:embed recall.json
	schema []byte
)

// noteRoom is kept free, within the result's cap, for the line on how to go on.
const noteRoom = 200

type input struct {
	Query  string `json:"query"`
	ID     string `json:"id"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

// A Log is a transcript that can be read back.
type Log interface {
	// EachMessage yields each message with the id by which the model knows it.
	EachMessage(yield func(id string, m message.Message) bool) error
}

// Tool returns the Recall tool.
func Tool(log Log) tool.Tool {
	return tool.Func[input]{
		Spec: tool.Spec{
			Name: Name, Description: description, Schema: schema,
			Kind: message.CallSearch, Verb: "recall", Offer: tool.Offer{Essential: true, Inherent: true},
			Simple: &tool.Simple{
				Description: "Get back a result that was cleared.",
				Schema:      []byte(`{"type":"object","required":["id"],"properties":{"id":{"type":"string"}}}`),
			},
		},
		Access: func(*tool.Call, input) tool.Access {
			return tool.Access{ReadOnly: true, Concurrent: true, ConversationOnly: true}
		},
		Run: func(ctx context.Context, call *tool.Call, in input) (tool.Result, error) {
			in.ID = strings.ToLower(strings.TrimSpace(in.ID))
			in.Offset = max(in.Offset, 1)
			switch room := call.ResultCap - noteRoom; {
			case in.ID != "":
				return page(ctx, log, in, room)
			case strings.TrimSpace(in.Query) != "":
				return search(ctx, log, in, room)
			}
			return tool.Result{}, errors.New("Give a query to search for, or the id of a record to read.")
		},
	}.Tool()
}

func page(ctx context.Context, log Log, in input, room int) (tool.Result, error) {
	var found *document
	err := eachDocument(ctx, log, func(d *document) bool {
		if d.id == in.ID {
			found = d
		}
		return found == nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	if found == nil {
		return tool.Result{}, fmt.Errorf("No record has the id %.40q. Copy it from a stub or a hit, or search with query.", in.ID)
	}
	lines := found.lines()
	if in.Offset > len(lines) {
		return tool.Result{}, fmt.Errorf("That record has only %s; give a lower offset.", plain.Count(len(lines), "line"))
	}

	var b strings.Builder
	b.WriteString(found.title() + "\n")
	next := in.Offset
	for ; next <= len(lines) && next-in.Offset < cmp.Or(in.Limit, len(lines)); next++ {
		if next > in.Offset && b.Len()+len(lines[next-1]) > room {
			break
		}
		b.WriteString(lines[next-1])
	}
	if next <= len(lines) {
		fmt.Fprintf(&b, "\n[Lines %d-%d of %d. For more, give offset %d.]", in.Offset, next-1, len(lines), next)
	}
	result := tool.Text(b.String())
	if in.Offset == 1 {
		result.Content = append(result.Content, found.media...)
	}
	return result, nil
}

// eachDocument visits the records that the model has seen.
func eachDocument(ctx context.Context, log Log, visit func(*document) bool) error {
	tools := map[string]string{} // by the id of the call
	err := log.EachMessage(func(id string, m message.Message) bool {
		return ctx.Err() == nil && (m.Kind == message.System || visit(newDocument(id, m, tools)))
	})
	if err != nil {
		return fmt.Errorf("The transcript cannot be read: %w", err)
	}
	return ctx.Err()
}
