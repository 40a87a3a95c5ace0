package e2e_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

// responses returns the outcomes for programs of a turn's calls.
func (u *turn) responses() (responses []map[string]any) {
	for _, e := range u.of(message.MessageAdded) {
		var response map[string]any
		if json.Unmarshal(e.Response, &response) == nil {
			responses = append(responses, response)
		}
	}
	return responses
}

func wantFields(t *testing.T, response map[string]any, fields string) {
	t.Helper()
	for field := range strings.FieldsSeq(fields) {
		if _, ok := response[field]; !ok {
			t.Errorf("%s is missing from %v", field, slices.Sorted(maps.Keys(response)))
		}
	}
}

func TestToolsRespondInClaudeCodesShapes(t *testing.T) {
	p := newProject(t)
	p.userFile("skills/greet/SKILL.md", "HELLO $ARGUMENTS")
	p.write("large", strings.Repeat("line\n", 100_000))
	cases := []struct {
		call   message.Block
		fields string
	}{
		{bash("echo a"), "stdout stderr interrupted isImage"},
		{bash("seq 20000"), "persistedOutputPath"},
		{call("Read", input{"file_path": "large", "allow_large": true}), "type file"},
		{write("a"), "type filePath content structuredPatch originalFile"},
		{call("Edit", input{"file_path": "a", "old_string": "x", "new_string": "y"}), "filePath oldString newString originalFile structuredPatch userModified replaceAll"},
		{call("Glob", input{"pattern": "a"}), "filenames numFiles truncated durationMs"},
		{call("Grep", input{"pattern": "y", "output_mode": "content"}), "mode filenames numFiles content numLines"},
		{call("Skill", input{"skill": "greet", "args": "YOU"}), "success commandName"},
		{call("Task", input{"description": "d", "prompt": "job"}), "status agentId content totalTokens totalToolUseCount totalDurationMs"},
	}
	var calls []message.Block
	for _, c := range cases {
		calls = append(calls, c.call)
	}
	u := p.run("go", blocks(calls...), say("report"), say("ok")).completed()
	if len(u.responses()) != len(cases) || strings.Contains(u.ran(), "-") {
		t.Fatalf("ran %s, with %d responses", u.ran(), len(u.responses()))
	}
	for i, response := range u.responses() {
		wantFields(t, response, cases[i].fields)
	}
	wantText(t, u.last().Text(), "HELLO YOU", "1\tline")
}

func TestTasksRespondInClaudeCodesShapes(t *testing.T) {
	started := regexp.MustCompile(`Started (?:as task|sub-agent) ([\w-]+)`)
	for _, c := range []struct {
		start              message.Block
		fields, stop, kind string
	}{
		{call("Bash", input{"command": "sleep 600", "run_in_background": true}), "backgroundTaskId", "KillShell", "local_bash"},
		{delegate("", "JOB", "run_in_background", true), "status agentId outputFile", "TaskStop", "local_agent"},
	} {
		p := newProject(t)
		p.Awake = true
		u := p.run("OUTER", blocks(c.start), forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
			if !strings.Contains(r.Text(), "OUTER") {
				return modeltest.Reply{Fault: modeltest.Stall}
			}
			for _, result := range r.Results() {
				if id := started.FindStringSubmatch(result.Content.Text()); id != nil {
					return use(c.stop, input{"task_id": id[1]})
				}
			}
			return say("ok")
		}))).completed()
		responses := u.responses()
		if len(responses) != 2 || responses[1]["task_type"] != c.kind {
			t.Fatalf("the responses are %v", responses)
		}
		wantFields(t, responses[0], c.fields)
		wantFields(t, responses[1], "message task_id")
	}
}

func TestASubagentsModel(t *testing.T) {
	for _, c := range []struct{ variable, call, file, want string }{
		{"", "", "inherit", "sonnet"}, {"", "", "haiku", "haiku"}, {"", "opus", "haiku", "opus"}, {"fable", "opus", "haiku", "fable"},
	} {
		p := newProject(t)
		p.setenv("CLAUDE_CODE_SUBAGENT_MODEL=" + c.variable)
		p.userFile("agents/critic.md", "---\nname: critic\ndescription: d\nmodel: "+c.file+"\n---\nJudge.")
		wantText(t, p.run("go", blocks(delegate("critic", "job", "model", c.call)), say("report"), say("ok")).requests[1].Model, c.want)
	}
}

func TestRequestsNameNoUserAndDefinePlainTools(t *testing.T) {
	var body struct {
		Metadata json.RawMessage
		Tools    []struct{ Type, Name string }
	}
	r := newProject(t).run("go", say("ok")).last()
	if err := json.Unmarshal(r.Body, &body); err != nil || body.Metadata != nil {
		t.Errorf("metadata %s: %v", body.Metadata, err)
	}
	for _, tool := range body.Tools {
		if tool.Type != "" {
			t.Errorf("%s has the type %s", tool.Name, tool.Type)
		}
	}
	for name := range r.Header {
		wantNoText(t, strings.ToLower(name), "device", "session", "user-id")
	}
	wantText(t, strings.Join(r.ToolNames(), " "), "Glob", "Grep", "TodoWrite")
}
