package permission_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

func TestASecretIsGuardedBeforeItExists(t *testing.T) {
	dir := t.TempDir()
	keys := filepath.Join(dir, "keys.json")
	p := permission.New(permission.Options{Tools: builtIn(), Dir: dir, Secrets: []string{keys}})
	wantDenied := func(access tool.Access) {
		t.Helper()
		if d := p.Decide(message.ModeBypass, permission.Call{Access: access}); d.Behavior != message.Deny {
			t.Errorf("%+v got %+v", access, d)
		}
	}
	wantDenied(tool.Access{Writes: []string{keys}})
	if err := os.WriteFile(keys, []byte("key"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantDenied(tool.Access{ReadOnly: true, Reads: []string{keys}})
	wantDenied(tool.Access{Command: "cat keys.json"})
	if !p.Hides(keys) || len(p.Unreadable(t.Context())) != 1 {
		t.Error("searches or the sandbox would show it")
	}
}
