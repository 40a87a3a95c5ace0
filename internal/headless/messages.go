package headless

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

type envelope struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype,omitempty"`
	UUID      string `json:"uuid"`
	SessionID string `json:"session_id"`
}

func (p *protocol) envelope(kind, subtype string) envelope {
	return envelope{Type: kind, Subtype: subtype, UUID: p.NewID(), SessionID: p.sessionID}
}

// A list is never null in JSON.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

type initMessage struct {
	envelope
	Cwd            string       `json:"cwd"`
	Model          string       `json:"model"`
	PermissionMode message.Mode `json:"permissionMode"`
	Tools          list[string] `json:"tools"`
	SlashCommands  list[string] `json:"slash_commands"`
	MCPServers     list[server] `json:"mcp_servers"`
	Agents         list[string] `json:"agents"`
	Skills         list[string] `json:"skills"`
	Plugins        list[plugin] `json:"plugins"`
	OutputStyle    string       `json:"output_style"`
	APIKeySource   string       `json:"apiKeySource"`
	Version        string       `json:"claude_code_version"`
}

type server struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

type plugin struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func (p *protocol) initMessage() initMessage {
	status := p.session.Status()
	var commands []string
	for _, c := range p.session.Commands() {
		if c.Kind != message.ScreenCommand {
			commands = append(commands, c.Name)
		}
	}
	if i := slices.Index(status.Tools, "Agent"); i >= 0 {
		status.Tools[i] = "Task" // as clients know it here
	}
	out := initMessage{
		SlashCommands: commands,
		envelope:      p.envelope("system", "init"), Cwd: status.Dir, Model: status.Model.ID, PermissionMode: status.Mode,
		Tools: status.Tools, OutputStyle: cmp.Or(status.Style, "default"), APIKeySource: cmp.Or(status.KeySource, "none"), Version: skiff.Version(),
	}
	for _, x := range p.session.Extensions() {
		switch x.Kind {
		case "skill":
			out.Skills = append(out.Skills, x.Name)
		case "agent":
			out.Agents = append(out.Agents, x.Name)
		case "plugin":
			out.Plugins = append(out.Plugins, plugin{x.Name, x.Source})
		case "server":
			out.MCPServers = append(out.MCPServers, server{x.Name, x.State})
		}
	}
	return out
}

type assistantMessage struct {
	envelope
	Message         apiMessage `json:"message"`
	ParentToolUseID *string    `json:"parent_tool_use_id"`
	Error           string     `json:"error,omitempty"`
}

type apiMessage struct {
	ID         string              `json:"id"`
	Type       string              `json:"type"`
	Role       message.Kind        `json:"role"`
	Model      string              `json:"model"`
	Content    message.Content     `json:"content"`
	StopReason *message.StopReason `json:"stop_reason"`
	Usage      message.Usage       `json:"usage"`
}

func newAPIMessage(reply *message.Reply, blocks ...message.Block) apiMessage {
	return apiMessage{
		ID: reply.ID, Type: "message", Role: message.Assistant, Model: reply.Model,
		Content: append(message.Content{}, blocks...), Usage: reply.Usage,
	}
}

func (p *protocol) assistantMessage(reply *message.Reply, block message.Block) assistantMessage {
	return assistantMessage{envelope: p.envelope("assistant", ""), Message: newAPIMessage(reply, block)}
}

type userMessage struct {
	envelope
	Message struct {
		Role    message.Kind    `json:"role"`
		Content message.Content `json:"content"`
	} `json:"message"`
	ParentToolUseID *string         `json:"parent_tool_use_id"`
	ToolUseResult   json.RawMessage `json:"tool_use_result,omitempty"`
	IsSynthetic     bool            `json:"isSynthetic,omitempty"`
	IsReplay        bool            `json:"isReplay,omitempty"`
}

// A tombstone withdraws the stream events and assistant messages of a reply.
type tombstone struct {
	envelope
	MessageID string `json:"message_id"`
}

type boundaryMessage struct {
	envelope
	Metadata struct {
		Trigger string `json:"trigger"`
		Before  int    `json:"pre_tokens"`
		After   int    `json:"post_tokens"`
	} `json:"compact_metadata"`
}

func (p *protocol) boundaryMessage(c *message.Compaction) boundaryMessage {
	out := boundaryMessage{envelope: p.envelope("system", message.TopicCompactBoundary)}
	out.Metadata.Trigger, out.Metadata.Before, out.Metadata.After = "auto", c.TokensBefore, c.TokensAfter
	if c.Manual {
		out.Metadata.Trigger = "manual"
	}
	return out
}

type retryMessage struct {
	envelope
	Attempt    int    `json:"attempt"`
	MaxRetries int    `json:"max_retries"`
	DelayMS    int64  `json:"retry_delay_ms"`
	Status     *int   `json:"error_status"`
	Error      string `json:"error"`
}

func (p *protocol) retryMessage(r *message.Retry) retryMessage {
	return retryMessage{
		envelope: p.envelope("system", "api_retry"), Attempt: r.Attempt, MaxRetries: r.MaxRetries,
		DelayMS: r.Delay.Milliseconds(), Status: orNull(r.Cause.Status), Error: errorLabel(&r.Cause),
	}
}

func errorLabel(failure *message.Failure) string { return cmp.Or(failure.Kind, "unknown") }

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
