package skiff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/message"
)

// Explain says what a [Session] with these options would do with a call, which is
// written like a rule: Bash(git push), Edit(go.mod), WebFetch(https://go.dev).
// The warnings are those of the settings.
func Explain(opts Options, call string) (d message.Decision, warnings []string, err error) {
	name, argument, hasArgument := strings.Cut(strings.TrimSpace(call), "(")
	argument, closed := strings.CutSuffix(argument, ")")
	if hasArgument != closed {
		return d, nil, fmt.Errorf("cannot read the call %q; write it like 'Bash(git push origin)'", call)
	}
	if host, ok := strings.CutPrefix(argument, "domain:"); ok && name == "WebFetch" {
		argument = "https://" + host
	}
	if name == patchTool { // It is judged file by file, as Edit is.
		name = "Edit"
	}
	input, _ := json.Marshal(sampleInput(name, argument)) // it is all strings
	err = preview(opts, func(s *Session) (err error) {
		d, err = s.thread.agent.Decide(name, input)
		warnings = s.warned
		return err
	})
	return d, warnings, err
}

func sampleInput(tool, argument string) map[string]string {
	switch tool {
	case "Bash":
		return map[string]string{"command": argument}
	case "Read":
		return map[string]string{"file_path": argument}
	case "Edit":
		return map[string]string{"file_path": argument, "old_string": "old", "new_string": "new"}
	case "Write":
		return map[string]string{"file_path": argument, "content": ""}
	case "Glob", "Grep":
		return map[string]string{"path": argument, "pattern": "."}
	case "NotebookEdit":
		return map[string]string{"notebook_path": argument, "new_source": ""}
	case "WebFetch":
		return map[string]string{"url": argument}
	case "Agent", "Task":
		return map[string]string{"subagent_type": cmp.Or(argument, subagent.General), "description": "", "prompt": ""}
	case "Skill":
		return map[string]string{"skill": argument}
	}
	return map[string]string{"query": argument}
}
