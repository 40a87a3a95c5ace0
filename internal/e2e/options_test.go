package e2e_test

import (
	"strings"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

func TestAnErrorNamesAnOptionAsTheProgramDoes(t *testing.T) {
	for want, names := range map[string]map[string]string{"Options.Fork": nil, "the Copy box": {"Fork": "the Copy box"}} {
		p := newProject(t)
		p.Fork = true
		p.OptionNames = names
		if _, err := skiff.New(p.Options); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "--") {
			t.Errorf("err = %v, want one that names %s and no flag", err, want)
		}
	}
}

func TestExplainAnswersForEveryNameInARule(t *testing.T) {
	for _, name := range []string{"TodoWrite", "SendMessage", "TaskList", "NotebookEdit", "ExitPlanMode", "mcp__tracker__close", "Retired"} {
		p := newProject(t)
		p.DisallowedTools = []string{name}
		if d, _, err := skiff.Explain(p.Options, name); err != nil || d.Behavior != message.Deny {
			t.Errorf("%s: decision = %+v, err = %v, want a denial", name, d, err)
		}
	}
	for rule, call := range map[string]string{
		"mcp__tracker": "mcp__tracker", "mcp__tracker__close(id:7)": "mcp__tracker__close(id:7)",
		"Agent(model:opus)": "Agent(model:opus)", "MultiEdit(a)": "MultiEdit(a)", "Ret*": "retired",
	} {
		p := newProject(t)
		p.DisallowedTools = []string{rule}
		if d, _, err := skiff.Explain(p.Options, call); err != nil || d.Behavior != message.Deny || d.Rule != rule {
			t.Errorf("%s: decision = %+v, err = %v, want a denial by %s", call, d, err, rule)
		}
	}
	if d, _, err := skiff.Explain(newProject(t).Options, "Bsah(ls)"); err == nil {
		t.Errorf("a misspelt tool got the decision %+v", d)
	}
}
