package openai

import (
	"encoding/json"
	"testing"
)

func TestPortableSchema(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{`{"type":"object","required":["z"],"properties":{"z":{"type":"string"},"a":{"enum":[1,2],"default":1}}}`, ""},
		{`{"properties":{"pattern":{"type":"string"},"title":{"type":["string","null"]}},"additionalProperties":false}`, ""},
		{`{"properties":{"a":{"$ref":"#/$defs/a.b"}},"$defs":{"a.b":{"type":"string"}}}`, ""},
		{
			`{"$schema":"x","properties":{"id":{"pattern":"\\d+","description":"Its id","maxLength":9000}}}`,
			`{"properties":{"id":{"description":"Its id (pattern: \\d+) (maxLength: 9000)"}}}`,
		},
		{
			`{"anyOf":[{"items":{"format":"uri"}},true],"properties":{"any":true}}`,
			`{"anyOf":[{"items":{"description":"(format: uri)"}},{}],"properties":{"any":{}}}`,
		},
		{
			`{"properties":{"a":{"$ref":"https://example.com/a"},"b":{"$ref":"#/$defs/none"}}}`,
			`{"properties":{"a":{"description":"($ref: https://example.com/a)"},"b":{"description":"($ref: #/$defs/none)"}}}`,
		},
	} {
		if c.want == "" {
			c.want = c.schema
		}
		if got := string(portableSchema([]byte(c.schema))); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func FuzzPortableSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"anyOf":[{"pattern":"\\S"},true],"description":"x"}},"required":["a"]}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if !json.Valid([]byte(schema)) {
			return
		}
		once := portableSchema([]byte(schema))
		if !json.Valid(once) {
			t.Fatalf("not JSON: %s", once)
		}
		if twice := portableSchema(once); string(twice) != string(once) {
			t.Errorf("%s became %s", once, twice)
		}
	})
}
