package openai

import (
	"encoding/json"

	"github.com/skiff/skiff/provider"
)

type toolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

func (p *Provider) define(t provider.Tool) toolDefinition {
	return toolDefinition{t.Name, t.Description, t.Schema}
}
