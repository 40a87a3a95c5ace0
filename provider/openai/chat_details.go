package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/jsonc"
)

// details gathers OpenRouter's reasoning_details. They come in pieces, but a
// signature holds only for the whole.
type details struct {
	whole []json.RawMessage

	// The detail that is growing: its fields, its identity, and the name and value
	// of its text.
	fields  map[string]json.RawMessage
	id, key string
	text    strings.Builder
}

func (d *details) add(raw json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return
	}
	kind := gjson.ParseBytes(fields["type"]).Str
	if kind != "reasoning.text" && kind != "reasoning.summary" {
		d.whole = append(d.list(), raw)
		return
	}
	if id := kind + string(fields["index"]); d.fields == nil || id != d.id {
		d.list()
		d.fields = fields
		d.id = id
		d.key = strings.TrimPrefix(kind, "reasoning.")
	}
	d.text.WriteString(gjson.ParseBytes(fields[d.key]).Str)
	for name, value := range fields {
		if isSet(value) && string(value) != `""` {
			d.fields[name] = value
		}
	}
}

// list ends the detail that is growing, and returns them all.
func (d *details) list() []json.RawMessage {
	if d.fields != nil {
		d.fields[d.key] = jsonc.Encode(d.text.String())
		d.whole = append(d.whole, jsonc.Encode(d.fields))
		d.fields = nil
		d.text.Reset()
	}
	return d.whole
}
