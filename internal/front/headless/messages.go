package headless

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

// The SDKs' protocol fixes these names of tools, whatever skiff calls its own.
const (
	questionTool    = "AskUserQuestion"
	agentTool       = "Agent"
	listedAgentTool = "Task" // what the init message calls agentTool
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

// commands returns the slash commands that need no terminal.
func (p *protocol) commands() []message.Command {
	return slices.DeleteFunc(slices.Clone(p.session.Commands()), func(c message.Command) bool { return c.Kind == message.ScreenCommand })
}

func (p *protocol) initMessage() initMessage {
	status := p.session.Status()
	if i := slices.Index(status.Tools, agentTool); i >= 0 {
		status.Tools[i] = listedAgentTool
	}
	out := initMessage{
		envelope: p.envelope("system", "init"), Cwd: status.Dir, Model: status.Model.ID, PermissionMode: status.Mode,
		Tools: status.Tools, OutputStyle: cmp.Or(status.Style, "default"), APIKeySource: cmp.Or(status.KeySource, "none"), Version: skiff.Version(),
	}
	for _, c := range p.commands() {
		out.SlashCommands = append(out.SlashCommands, c.Name)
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

// replyBlock is an assistant message of the conversation itself, which a host can resume at.
func (p *protocol) replyBlock(reply *message.Reply, index int, block message.Block) assistantMessage {
	out := p.assistantMessage(reply, block)
	out.UUID = fmt.Sprintf("%s%04x", replyPrefix(p.lastUserID, reply), index)
	return out
}

type userMessage struct {
	envelope
	Message         userContent     `json:"message"`
	ParentToolUseID *string         `json:"parent_tool_use_id"`
	ToolUseResult   json.RawMessage `json:"tool_use_result,omitempty"`
	IsSynthetic     bool            `json:"isSynthetic,omitempty"`
	IsReplay        bool            `json:"isReplay,omitempty"`
}

type userContent struct {
	Role    message.Kind    `json:"role"`
	Content message.Content `json:"content"`
}

func (p *protocol) userMessage(m *message.Message, response json.RawMessage) userMessage {
	return userMessage{envelope: p.envelope("user", ""), Message: userContent{m.Kind, m.Content}, ToolUseResult: response, IsSynthetic: m.Meta}
}

func errorLabel(failure *message.Failure) string { return cmp.Or(failure.Kind, "unknown") }

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
