package openai

import (
	"encoding/json"

	"github.com/skiff/skiff/provider"
)

// callOptions steer a small model towards a good call.
type callOptions struct {
	Temperature   *float64        `json:"temperature,omitempty"`
	ParallelCalls *bool           `json:"parallel_tool_calls,omitempty"`
	Format        *responseFormat `json:"response_format,omitempty"`
}

func (e *encoder) callOptions() (o callOptions) {
	if e.req.Temperature != nil && e.optional.Allow("temperature") {
		o.Temperature = e.req.Temperature
	}
	if e.req.OneCall && len(e.req.Tools) > 0 && e.optional.Allow("parallel_tool_calls") {
		o.ParallelCalls = new(false)
	}
	// Ollama ignores tool_choice. llama.cpp takes it only as a ban on ending the reply,
	// so a model that describes its call runs on. Both do enforce a format.
	if len(e.req.MustCall) > 0 && e.protocol == Chat && e.optional.Allow("response_format") {
		o.Format = callFormat(e.req.MustCall)
	}
	return o
}

type responseFormat struct {
	Type   string `json:"type"`
	Schema struct {
		Name   string `json:"name"`
		Schema struct {
			Calls []callSchema `json:"anyOf"`
		} `json:"schema"`
	} `json:"json_schema"`
}

// A callSchema is the schema of a call to one tool.
type callSchema struct {
	Type       string `json:"type"`
	Properties struct {
		Name struct {
			Const string `json:"const"`
		} `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"properties"`
	Required   []string `json:"required"`
	Additional bool     `json:"additionalProperties"`
}

// callFormat returns the format of a reply that is one call, in the form that [jsonCall] reads.
func callFormat(tools []provider.Tool) *responseFormat {
	format := &responseFormat{Type: "json_schema"}
	format.Schema.Name = "call"
	for _, t := range tools {
		call := callSchema{Type: "object", Required: []string{"name", "arguments"}}
		call.Properties.Name.Const = t.Name
		call.Properties.Arguments = nestedSchema(t.Schema)
		format.Schema.Schema.Calls = append(format.Schema.Schema.Calls, call)
	}
	return format
}
