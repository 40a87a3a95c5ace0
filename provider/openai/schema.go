package openai

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/provider"
)

type toolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// define returns a tool as the server takes it. Any server that a user runs may
// compile the schemas to a grammar, and then fails every request over one of them.
func (p *Provider) define(t provider.Tool) toolDefinition {
	schema := t.Schema
	if len(schema) > 0 && (p.server == Generic || p.server.isLocal()) {
		schema = portableSchema(schema)
	}
	return toolDefinition{t.Name, t.Description, schema}
}

// portableSchema returns a schema that says only what shape the input has. Other
// constraints, such as a pattern or a length, move into the description, where the
// model still reads them. The loop checks each call against the whole schema.
func portableSchema(schema json.RawMessage) json.RawMessage {
	w := schemaWriter{root: gjson.ParseBytes(schema)}
	w.writeSchema(w.root)
	return w.Bytes()
}

// nestedSchema is [portableSchema] for a schema that goes inside another, where its
// references would lead nowhere.
func nestedSchema(schema json.RawMessage) json.RawMessage {
	var w schemaWriter
	w.writeSchema(gjson.ParseBytes(schema))
	return w.Bytes()
}

type schemaWriter struct {
	bytes.Buffer
	root gjson.Result // what references may name
}

// writeSchema keeps the order of the properties, which a grammar imposes on the model.
func (w *schemaWriter) writeSchema(schema gjson.Result) {
	if !schema.IsObject() { // a schema may be just true or false
		w.WriteString("{}")
		return
	}
	var notes []string
	w.WriteString("{")
	for key, value := range schema.ForEach {
		switch keyword := key.Str; {
		case keyword == "description":
			notes = slices.Insert(notes, 0, value.Str)
		case keyword == "$schema", keyword == "$id", keyword == "title":
		case !w.writeKeyword(key, value):
			notes = append(notes, "("+keyword+": "+value.String()+")")
		}
	}
	if len(notes) > 0 {
		w.writeKey(`"description"`)
		w.Write(jsonc.Encode(strings.Join(notes, " ")))
	}
	w.WriteString("}")
}

// writeKeyword writes nothing, and returns false, if some grammar refuses the keyword.
func (w *schemaWriter) writeKeyword(key, value gjson.Result) bool {
	is := func(keywords ...string) bool { return slices.Contains(keywords, key.Str) }
	switch {
	case is("properties", "$defs", "definitions") && value.IsObject():
		w.writeKey(key.Raw)
		w.WriteString("{")
		for name, schema := range value.ForEach {
			w.writeKey(name.Raw)
			w.writeSchema(schema)
		}
		w.WriteString("}")
	case is("anyOf", "oneOf", "allOf") && value.IsArray():
		w.writeKey(key.Raw)
		w.WriteString("[")
		for _, schema := range value.Array() {
			separate(&w.Buffer)
			w.writeSchema(schema)
		}
		w.WriteString("]")
	case is("items", "additionalProperties") && value.IsObject():
		w.writeKey(key.Raw)
		w.writeSchema(value)
	case is("type", "const", "default"),
		is("required", "enum") && value.IsArray(),
		is("additionalProperties") && value.IsBool(),
		is("$ref") && w.defines(value.Str):
		w.writeKey(key.Raw)
		w.WriteString(value.Raw)
	default:
		return false
	}
	return true
}

// defines reports whether a reference names one of the schema's own definitions.
// A server would try to fetch any other.
func (w *schemaWriter) defines(ref string) bool {
	parts := strings.Split(ref, "/")
	if len(parts) != 3 || parts[0] != "#" || parts[1] != "$defs" && parts[1] != "definitions" {
		return false
	}
	return w.root.Get(gjson.Escape(parts[1])).Get(gjson.Escape(parts[2])).Exists()
}

func (w *schemaWriter) writeKey(quoted string) {
	if !bytes.HasSuffix(w.Bytes(), []byte("{")) {
		w.WriteString(",")
	}
	w.WriteString(quoted + ":")
}
