package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skiff/skiff/internal/frontmatter"
)

// flagAgents loads the agents of --agents.
func (l *loader) flagAgents() error {
	const example = `{"reviewer": {"description": "Reviews code", "prompt": "You review code."}}`
	if strings.TrimSpace(l.Options.Agents) == "" {
		return nil
	}
	var agents map[string]map[string]json.RawMessage
	if err := decodeJSON(l.Options.Agents, &agents); err != nil {
		return fmt.Errorf("--agents: %w; write it like %s", err, example)
	}
	for _, key := range slices.Sorted(maps.Keys(agents)) {
		d := document{from: l.source(""), path: "--agents", Fields: frontmatter.FromJSON(agents[key])}
		name, prompt := d.from.qualify(key), d.Text("prompt")
		if name == "" || prompt == "" || d.Text("description") == "" {
			return fmt.Errorf("--agents: %.40q needs a name, a description and a prompt; write it like %s", key, example)
		}
		if l.claim("agent", name) {
			a := l.describeAgent(d, name)
			a.Path, a.Prompt = "", fixed(prompt)
			l.Catalog.Agents = append(l.Catalog.Agents, a)
		}
	}
	return nil
}

// decodeJSON is [json.Unmarshal] for text that may have comments and trailing commas.
func decodeJSON(text string, v any) error {
	const maxBrackets = 20_000 // bounds how deep the parser can recurse
	if strings.Count(text, "{")+strings.Count(text, "[") > maxBrackets {
		return fmt.Errorf("more than %d objects and lists", maxBrackets)
	}
	data, err := hujson.Standardize([]byte(strings.TrimPrefix(text, "\uFEFF") + "\n"))
	if err != nil {
		// The parser quotes the literal, which may be a key.
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), " literal")
		return errors.New("not valid JSON: " + cause)
	}
	err = json.Unmarshal(data, v)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New(strings.TrimSuffix("unexpected "+e.Value+" at "+e.Field, " at "))
	}
	return err
}
