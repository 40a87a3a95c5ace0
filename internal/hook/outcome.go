package hook

import (
	"encoding/json"

	"github.com/skiff/skiff/message"
)

// An Outcome is what the hooks of one event say together.
type Outcome struct {
	// Block is an objection, where the event allows one. It is set with every Deny.
	Block bool
	// Reason is why a hook blocked, or else why it chose Permission.
	Reason string
	// Halt ends the run.
	Halt       bool
	HaltReason string

	Permission message.Behavior // empty if no hook decided
	Input      json.RawMessage  // replaces the tool's input
	Output     *string          // replaces the tool's output

	// From the answer to a PermissionRequest.
	Rules     []string // allow rules to add
	Save      bool     // beyond this session
	Mode      message.Mode
	Interrupt bool

	Context  []string          // for the model
	Warnings []string          // for the user
	Exports  map[string]string // for every later command
}
