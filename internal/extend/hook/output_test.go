//go:build unix

package hook_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/message"
)

func TestOutcomes(t *testing.T) {
	type list = []config.HookHandler
	objects := sh("echo no >&2; exit 2")
	allows := specific(`"permissionDecision":"allow","permissionDecisionReason":"fine","updatedInput":{"a":1}`)
	asks := specific(`"permissionDecision":"ask","permissionDecisionReason":"hm"`)
	denied := hook.Outcome{Block: true, Permission: message.Deny, Reason: "no"}
	blocked := hook.Outcome{Block: true, Reason: "no"}
	told := hook.Outcome{Context: []string{"no"}}
	grants := func(updates string) config.HookHandler {
		return specific(`"decision":{"behavior":"allow","updatedPermissions":[` + updates + `]}`)
	}
	const rules = `{"type":"addRules","behavior":"allow","rules":[{"toolName":"Bash","ruleContent":"ls *"},{"toolName":"Glob"}],"destination":`
	for _, tc := range []struct {
		name     string
		event    hook.Event
		handlers list
		want     hook.Outcome
		warnings []string
	}{
		{"plain text", hook.PreToolUse, list{prints("hello")}, hook.Outcome{}, nil},
		{"exit 2", hook.PreToolUse, list{objects}, denied, nil},
		{"exit 2 beats its JSON", hook.PreToolUse, list{sh(allows.Command + ";" + objects.Command)}, denied, nil},
		{"exit 1", hook.PreToolUse, list{sh(`printf '\033[31moops' >&2; exit 1`)}, hook.Outcome{}, []string{"in hooks.json failed: it exited with 1: oops"}},
		{"JSON on exit 1", hook.Stop, list{sh(`echo '{"decision":"block","reason":"no"}'; exit 1`)}, blocked, []string{"exited with 1"}},
		{"a signal", hook.Stop, list{sh("kill -9 $$")}, hook.Outcome{}, []string{"killed"}},
		{"bad JSON", hook.UserPromptSubmit, list{prints("{oops")}, hook.Outcome{}, []string{"is not JSON"}},
		{"one bad field", hook.PreToolUse, list{prints(`{"continue":"yes","decision":"block","reason":"no"}`)}, denied, []string{`"continue" in its output cannot be a JSON string`}},
		{"BOM and CRLF", hook.Stop, list{prints("\uFEFF{\r\n" + `"decision":"block","reason":"no"}` + "\r")}, blocked, nil},
		{"halt", hook.PostToolUse, list{prints(`{"continue":false,"stopReason":"done","systemMessage":"hi","suppressOutput":true}`)}, hook.Outcome{Halt: true, HaltReason: "done"}, []string{"hi"}},
		{"allow", hook.PreToolUse, list{allows}, hook.Outcome{Permission: message.Allow, Reason: "fine", Input: json.RawMessage(`{"a":1}`)}, nil},
		{"ask beats allow", hook.PreToolUse, list{asks, allows}, hook.Outcome{Permission: message.Ask, Reason: "hm", Input: json.RawMessage(`{"a":1}`)}, nil},
		{"deny beats all", hook.PreToolUse, list{asks, specific(`"permissionDecision":"deny","permissionDecisionReason":"no"`), allows}, denied, nil},
		{"defer", hook.PreToolUse, list{specific(`"permissionDecision":"defer"`)}, hook.Outcome{Permission: message.Ask}, nil},
		{"approve", hook.PreToolUse, list{prints(`{"decision":"approve"}`)}, hook.Outcome{Permission: message.Allow}, nil},
		{"odd decision", hook.PreToolUse, list{specific(`"permissionDecision":"maybe"`)}, hook.Outcome{}, []string{"use allow, ask or deny"}},
		{"bad input voids allow", hook.PreToolUse, list{specific(`"permissionDecision":"allow","updatedInput":"ls"`)}, hook.Outcome{}, []string{"must be a JSON object"}},
		{"request ignores exit 2", hook.PermissionRequest, list{objects}, hook.Outcome{}, nil},
		{"request denied", hook.PermissionRequest, list{specific(`"decision":{"behavior":"deny","message":"no","interrupt":true}`), grants(rules + `"session"}`)}, hook.Outcome{Block: true, Permission: message.Deny, Reason: "no", Interrupt: true}, nil},
		{"request saves", hook.PermissionRequest, list{grants(rules + `"localSettings"},{"type":"setMode","mode":"acceptEdits"}`)}, hook.Outcome{Permission: message.Allow, Updates: []message.Update{{Type: message.AddRules, Behavior: message.Allow, Rules: []message.UpdateRule{{Tool: "Bash", Content: "ls *"}, {Tool: "Glob"}}, Destination: message.ToLocalSettings}, {Type: message.SetMode, Mode: message.ModeAcceptEdits}}}, nil},
		{"after a call", hook.PostToolUse, list{objects, specific(`"updatedToolOutput":""`)}, hook.Outcome{Block: true, Reason: "no", Output: new("")}, nil},
		{"after a failure", hook.PostToolUseFailure, list{objects}, told, nil},
		{"after a batch", hook.PostToolBatch, list{objects}, hook.Outcome{Block: true, Reason: "no", Halt: true, HaltReason: "no"}, nil},
		{"prompt context", hook.UserPromptSubmit, list{prints("no")}, told, nil},
		{"prompt dropped", hook.UserPromptSubmit, list{objects}, blocked, nil},
		{"reasons in order", hook.Stop, list{sh("sleep 0.05; echo a >&2; exit 2"), objects}, hook.Outcome{Block: true, Reason: "a\nno"}, nil},
		{"agent context", hook.SubagentStart, list{specific(`"additionalContext":"no"`)}, told, nil},
		{"agent sent back", hook.SubagentStop, list{objects}, blocked, nil},
		{"start", hook.SessionStart, list{prints("no"), objects}, told, []string{"cannot block: no"}},
		{"end", hook.SessionEnd, list{prints(`{"continue":false}`)}, hook.Outcome{}, nil},
		{"summary blocked", hook.PreCompact, list{objects}, blocked, nil},
		{"summary done", hook.PostCompact, list{objects}, hook.Outcome{}, []string{"cannot block"}},
		{"notification", hook.Notification, list{specific(`"additionalContext":"no"`)}, hook.Outcome{}, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := newProject(t, hook.Options{}).fire(tc.event, tc.handlers...)
			mentions(t, got.Warnings, tc.warnings...)
			got.Warnings = nil
			equal(t, got, tc.want)
		})
	}
}

func TestLongTextGoesToAFile(t *testing.T) {
	p := newProject(t, hook.Options{})
	short, long := strings.Repeat("é", 10_000), strings.Repeat("x", 10_001)
	got := p.fire(hook.UserPromptSubmit, prints(short), prints(long))
	files, _ := filepath.Glob(p.dir + "/output/*")
	if len(files) != 1 {
		t.Fatalf("saved %q, want one file", files)
	}
	mentions(t, got.Context, short, files[0])
	saved, err := os.ReadFile(files[0])
	check(t, err)
	equal(t, string(saved), long)
}

func FuzzOutput(f *testing.F) {
	for _, seed := range []string{
		"text", "{", `{"continue":false,"systemMessage":"\u001b[2J"}`, `{"decision":"block"}`,
		`{"hookSpecificOutput":{"permissionDecision":"allow","updatedInput":{},"updatedToolOutput":[1],"additionalContext":"a"}}`,
		`{"hookSpecificOutput":{"decision":{"behavior":"allow","updatedPermissions":[{"type":"addRules","behavior":"allow","rules":[{"toolName":"("}]}]}}}`,
	} {
		f.Add(seed, "why", uint8(0))
		f.Add(seed, "\xff", uint8(2))
	}
	f.Fuzz(func(t *testing.T, stdout, stderr string, code uint8) {
		for _, event := range []hook.Event{hook.PreToolUse, hook.PermissionRequest, hook.PostToolUse, hook.SessionStart, hook.Stop} {
			o := hook.Interpret(event, int(code), stdout, stderr)
			shown := o.HaltReason + strings.Join(o.Warnings, "")
			switch {
			case code == 2 && event == hook.PreToolUse && o.Permission != message.Deny,
				o.Permission == message.Deny && !o.Block,
				o.Block && o.Reason == "",
				o.Input != nil && (!json.Valid(o.Input) || o.Input[0] != '{'),
				strings.Contains(shown, "\x1b"),
				!utf8.ValidString(shown + o.Reason + strings.Join(o.Context, "")):
				t.Errorf("%s: %+v", event, o)
			}
		}
	})
}
