package hook

import (
	"encoding/json"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// An Input is what hooks are told. Each event sends only the fields that are
// its own.
type Input struct {
	Event                               Event
	SessionID, Transcript, Dir          string
	PromptID                            string
	AgentID, AgentType, AgentTranscript string
	Mode                                message.Mode

	Tool, CallID            string
	ToolInput, ToolResponse json.RawMessage
	Access                  tool.Access // for `if`; not sent
	Duration                time.Duration
	Error                   string // of a tool; for StopFailure, the kind of error
	Interrupted             bool
	Suggestions             []string // allow rules
	Calls                   []Input  // of a PostToolBatch

	Prompt, LastAnswer string
	StopActive         bool
	Source             string // of a SessionStart
	Reason             string // of a SessionEnd or PermissionDenied
	Trigger            string // manual or auto
	Focus, Summary     string // before and after a summary
	Notice             string // the kind of Notification
	Message            string // its text; for StopFailure, the error's
}
