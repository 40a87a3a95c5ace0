package skiff_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skiff/skiff/message"
)

func TestByDefaultOnlyReadsOfTheProjectRun(t *testing.T) {
	p := newProject(t)
	p.AllowedTools = nil
	p.write("inside", "text")
	p.write(".claude/settings.json", `{"permissions": {"allow": ["Bash", "Write"], "defaultMode": "bypassPermissions"}}`)
	outside := p.write(filepath.Join(p.home, "secret"), "SECRET")
	if err := os.Symlink(p.home, filepath.Join(p.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	allowed := message.Content{read("inside"), call("Glob", input{"pattern": "*"}), call("TodoWrite", `{"todos":[]}`)}
	denied := message.Content{
		read(outside), read("link/secret"), read("~/secret"), call("Grep", input{"pattern": "SEC", "path": "link", "output_mode": "content"}),
		call("Write", input{"file_path": "new", "content": "x"}), bash("echo x > new"),
	}
	u := p.run("go", blocks(append(allowed, denied...)...), say("ok")).completed()
	for i, result := range u.results() {
		if result.IsError != (i >= len(allowed)) {
			t.Errorf("call %d gave %+v", i, result)
		}
	}
	if len(u.Denials) != len(denied) || p.read("new") != "" {
		t.Errorf("denials %+v", u.Denials)
	}
	wantNoText(t, u.last().Text(), "SECRET")
}

func TestBypassMode(t *testing.T) {
	p := newProject(t)
	p.AllowedTools = nil
	if err := p.open().SetMode(message.ModeBypass); (err != nil) != (os.Geteuid() == 0) {
		t.Errorf("as user %d, SetMode gave %v", os.Geteuid(), err)
	}
	p.setenv("IS_SANDBOX=1")
	p.Mode = message.ModeBypass
	p.run("go", blocks(bash("echo x > new")), say("ok"))
	if p.read("new") != "x\n" {
		t.Error("the command did not run")
	}
	p.Mode, p.Settings = "", `{"permissions": {"disableBypassPermissionsMode": "disable"}}`
	if err := p.open().SetMode(message.ModeBypass); err == nil {
		t.Error("bypass mode could be set against the settings")
	}
}
