//go:build unix

package config_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/config"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info.Mode().Perm()
}

func saveRules(t *testing.T, opts config.Options, rules ...string) string {
	t.Helper()
	path, err := load(t, opts).SaveRules(rules)
	check(t, err)
	return path
}

const newFile = "{\n  \"permissions\": {\n    \"allow\": [\n      \"R>\"\n    ]\n  }\n}\n"

// layouts holds files before and after the rule R> is saved.
var layouts = map[string]string{
	"":                                       newFile,
	"{}\n":                                   newFile,
	"// mine":                                "// mine\n" + newFile,
	`{"x": 1}`:                               `{"x": 1, "permissions": {"allow": ["R>"]}}`,
	`{"Permissions": {"allow": null}}`:       `{"Permissions": {"allow": ["R>"]}}`,
	`{"permissions": {"allow": [" R>"]}}`:    `{"permissions": {"allow": [" R>"]}}`,
	`{"permissions": {"allow": ["a",/**/]}}`: `{"permissions": {"allow": ["a", "R>",/**/]}}`,

	"{\n\t\"x\": 1 // why\n}":                            "{\n\t\"x\": 1, // why\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"R>\"\n\t\t]\n\t}\n}",
	"{\"permissions\": {\"allow\": [\n \"a\", // a\n]}}": "{\"permissions\": {\"allow\": [\n \"a\", // a\n \"R>\",\n]}}",
	"{\"permissions\": {\"allow\": [ // none\n]}}":       "{\"permissions\": {\"allow\": [ // none\n  \"R>\"\n]}}",
}

func TestSavingKeepsTheLayout(t *testing.T) {
	wide := func(text string) string {
		return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + strings.Repeat("\x00", min(len(text), 1))
	}
	for before, after := range layouts {
		forms := []func(string) string{strings.Clone, wide, func(text string) string { return "\uFEFF" + text }}
		if strings.Contains(before, "\n") {
			forms = append(forms, strings.NewReplacer("\n", "\r\n").Replace, strings.NewReplacer("\n", "\r").Replace)
		}
		for _, form := range forms {
			root, opts := setUp(t, map[string]string{localFile: form(before)})
			check(t, os.Chmod(root+"/"+localFile, 0o664))
			path := saveRules(t, opts, "R>", "R> ")
			same(t, read(t, path), form(after))
			same(t, modeOf(t, path), 0o664)
		}
	}
}

func FuzzSaveRules(f *testing.F) {
	for before := range layouts {
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, opts := setUp(t, map[string]string{localFile: text})
		opts.Trust = true
		before, err := config.Load(opts)
		if err != nil {
			return
		}
		if _, err := before.SaveRules([]string{"R"}); err != nil {
			same(t, read(t, root+"/"+localFile), text)
			return
		}
		after := load(t, opts)
		same(t, slices.Contains(after.Permissions.Allow, "R"), true)
		before.Permissions.Allow, after.Permissions.Allow = nil, nil
		same(t, after.Settings, before.Settings)
	})
}

func TestSavedRuleHoldsAndTrustsNothingElse(t *testing.T) {
	const theirs = `{"permissions": {"allow": ["Bash"]}}`
	root, opts := setUp(t, map[string]string{localFile: theirs, "other/.claude/settings.local.json": `{"permissions": {"allow": ["Bash(make lint)"]}}`})
	path := saveRules(t, opts, "Bash(make lint)")
	cfg := load(t, opts)
	same(t, cfg.Permissions.Allow, []string{"Bash(make lint)"})
	same(t, cfg.Withheld, []string{"allow rule: Bash"})
	same(t, cfg.IsTrusted(), false)

	check(t, os.WriteFile(path, []byte(theirs), 0o644))
	same(t, load(t, opts).Permissions.Allow, nil)
	opts.Dir = root + "/other"
	same(t, load(t, opts).Permissions.Allow, nil)
}

func TestSavingRefuses(t *testing.T) {
	write := func(text string, mode fs.FileMode) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), mode) }
	}
	for _, c := range []struct {
		want  string
		plant func(path string) error
	}{
		{"correct the JSON", write(`{"a": `, 0o644)},
		{`"permissions.allow" should be written in [ ]`, write(`{"permissions": {"allow": "a"}}`, 0o644)},
		{"read-only", write("{}", 0o444)},
		{"out of the project", func(path string) error { return os.Symlink("../../outside/settings.local.json", path) }},
		{"leads nowhere", func(path string) error { return os.Symlink("../../outside/new", path) }},
		{"out of the project", func(path string) error {
			_ = os.Remove(filepath.Dir(path))
			return os.Symlink("../outside", filepath.Dir(path))
		}},
	} {
		root, opts := setUp(t, map[string]string{"outside/settings.local.json": "{}"})
		cfg, path := load(t, opts), root+"/"+localFile
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, c.plant(path))
		before, _ := os.ReadFile(path)
		_, err := cfg.SaveRules([]string{"R"})
		failsWith(t, err, c.want)
		after, _ := os.ReadFile(path)
		same(t, after, before)
		_, err = os.Stat(root + "/" + recordFile)
		same(t, os.IsNotExist(err), true)
	}
}

func TestNewLocalFileStaysOutOfGit(t *testing.T) {
	root, opts := setUp(t, map[string]string{"repo/.gitignore": "x"})
	git := func(dir string, args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@t.test"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + root, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	git(opts.Dir, "init", "--template=")
	git(opts.Dir, "add", ".")
	git(opts.Dir, "commit", "-m", "first")
	git(opts.Dir, "worktree", "add", "../tree")
	check(t, os.Mkdir(root+"/tree/.claude", 0o755))
	for dir, want := range map[string]string{"/repo": "/.skiff", "/tree": "/.claude"} {
		opts.Dir = root + dir
		same(t, saveRules(t, opts, "R"), opts.Dir+want+"/settings.local.json")
		same(t, git(opts.Dir, "status", "--porcelain"), "")
		same(t, load(t, opts).Warnings, nil)
	}
}

func TestSaveUserSetting(t *testing.T) {
	root, opts := setUp(t, map[string]string{"dotfiles/skiff.json": "{\n  // mine\n  \"Model\": \"a\" // cheap\n}\n", "home/.skiff/other": ""})
	check(t, os.Symlink(root+"/dotfiles/skiff.json", root+"/home/.skiff/settings.json"))
	cfg := load(t, opts)
	check(t, cfg.SaveUserSetting("model", "b"))
	check(t, cfg.SaveUserSetting("snipEnabled", false))
	same(t, read(t, root+"/dotfiles/skiff.json"), "{\n  // mine\n  \"Model\": \"b\", // cheap\n  \"snipEnabled\": false\n}\n")

	opts.Env = nil
	failsWith(t, load(t, opts).SaveUserSetting("model", "b"), "set HOME")
}

func TestTwentyProcessesSaveAtOnce(t *testing.T) {
	if rule := os.Getenv("RULE_TO_SAVE"); rule != "" {
		root := os.Getenv("ROOT")
		saveRules(t, config.Options{Dir: root + "/repo", Env: environ.Env{"HOME=" + root + "/home"}, ManagedDir: root}, rule)
		return
	}
	root, opts := setUp(t, map[string]string{localFile: `{"mine": [1]}`})
	self, err := os.Executable()
	check(t, err)
	var rules []string
	var savers sync.WaitGroup
	for i := range 20 {
		rules = append(rules, fmt.Sprintf("Bash(make %02d)", i))
		cmd := exec.Command(self, "-test.run=^"+t.Name()+"$")
		cmd.Env = []string{"RULE_TO_SAVE=" + rules[i], "ROOT=" + root, "GORACE=atexit_sleep_ms=0"}
		savers.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	done := make(chan struct{})
	go func() { savers.Wait(); close(done) }()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		if text := read(t, root+"/"+localFile); !t.Failed() && (!json.Valid([]byte(text)) || !strings.Contains(text, `"mine": [1]`)) {
			t.Errorf("a reader saw %q", text)
		}
	}
	same(t, slices.Sorted(slices.Values(load(t, opts).Permissions.Allow)), rules)
	files, _ := filepath.Glob(root + "/repo/*/*")
	same(t, files, []string{root + "/" + localFile})
}
