package agent

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skiff/skiff/internal/base/jsonc"
)

// coerce repairs the loose typing of weaker models: "40" for 40, a list sent as
// a string of JSON, null for a field left out. What it cannot repair it leaves
// for validation to name.
func coerce(raw json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	raw = bytes.TrimSpace(raw)
	if schema == nil || len(raw) == 0 {
		return raw
	}
	if raw[0] == '"' && !allows(schema, "string") {
		var text string
		if json.Unmarshal(raw, &text) == nil && json.Valid([]byte(text)) {
			raw = bytes.TrimSpace([]byte(text))
		}
	}
	switch {
	case raw[0] == '{':
		return coerceObject(raw, schema)
	case raw[0] == '[':
		var items []json.RawMessage
		_ = json.Unmarshal(raw, &items) // validation reports broken JSON
		for i := range items {
			items[i] = coerce(items[i], schema.Items)
		}
		return encode(items, raw)
	case allows(schema, "integer") && bytes.ContainsAny(raw, ".eE"):
		if n, err := strconv.ParseFloat(string(raw), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			return strconv.AppendInt(nil, int64(n), 10)
		}
	}
	return raw
}

// coerceObject also leaves each field one spelling. Go's decoder ignores letter
// case, so a tool could otherwise act on another value than the one checked.
func coerceObject(raw json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return raw // validation reports it
	}
	keys := slices.Sorted(maps.Keys(fields))
	for name, property := range schema.Properties {
		for _, key := range keys {
			if schema.Properties[key] == nil && strings.EqualFold(key, name) {
				if fields[name] == nil {
					fields[name] = fields[key]
				}
				delete(fields, key)
			}
		}
		switch value := fields[name]; {
		case value != nil && (string(value) != "null" || allows(property, "null")):
			fields[name] = coerce(value, property)
		case property != nil && property.Default != nil: // so that rules and hooks see it
			fields[name] = property.Default
		default:
			delete(fields, name)
		}
	}
	return encode(fields, raw)
}

func allows(schema *jsonschema.Schema, kind string) bool {
	return schema == nil || schema.Type == kind || slices.Contains(schema.Types, kind) || schema.Type == "" && schema.Types == nil
}

func encode(value any, otherwise json.RawMessage) json.RawMessage {
	encoded, err := jsonc.Marshal(value)
	if err != nil || !json.Valid(otherwise) {
		return otherwise
	}
	return encoded
}
