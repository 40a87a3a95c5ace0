package headless

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
)

// pythonLineBytes is the longest line that the Python SDK reads, unless it is told
// otherwise. A longer one ends the conversation.
const pythonLineBytes = 1 << 20

// lineLimit returns the longest line that the host reads, or 0 for any.
func lineLimit(env environ.Env) (int, error) {
	usual := 0
	if strings.HasPrefix(env.Get("CLAUDE_CODE_ENTRYPOINT"), "sdk-py") {
		usual = pythonLineBytes
	}
	return env.Int("SKIFF_MAX_LINE_BYTES", usual)
}

// abridge cuts the longest strings and lists of some JSON until it fits, or only
// short ones, such as ids, are left.
func abridge(data []byte, room int) []byte {
	if len(data) <= room {
		return data
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return data
	}
	for most := room; len(data) > room && most >= 256; most /= 2 {
		value = shorten(value, most)
		data = jsonc.Encode(value)
	}
	return data
}

// shorten leaves no string of over most bytes, and no list of many more short ones.
func shorten(value any, most int) any {
	const note = "[Left out here, as the line would be too long for the host.]"
	switch v := value.(type) {
	case string:
		if len(v) > most {
			return plain.ClipWith(v, most, "…"+note)
		}
	case []any:
		v = v[:min(len(v), most/8)]
		for i := range v {
			v[i] = shorten(v[i], most)
		}
		return v
	case map[string]any:
		source, _ := v["source"].(map[string]any)
		if data, _ := source["data"].(string); len(data) > most { // Part of an image is of no use.
			return message.Text(note)
		}
		for name := range v {
			if name != "structured_output" { // A host would take a part of that for the whole.
				v[name] = shorten(v[name], most)
			}
		}
	}
	return value
}
