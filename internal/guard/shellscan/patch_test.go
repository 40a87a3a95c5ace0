package shellscan_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/shellscan"
)

const (
	plainPatch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n"
	oddPatch   = "*** Begin Patch\n*** Add File: a\n+$HOME `id` it's \"q\" \\n \\\n*** End Patch\n"
	fedPatch   = "apply_patch <<'EOF'\n" + oddPatch + "EOF"
)

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func doubleQuote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(text) + `"`
}

func TestPatchCommands(t *testing.T) {
	odd := shellscan.PatchCommand{Patch: oddPatch}
	plain := shellscan.PatchCommand{Patch: plainPatch}
	long := strings.Repeat("+x\n", 100_000)
	for command, want := range map[string]shellscan.PatchCommand{
		fedPatch: odd,
		"applypatch <<\"P\" 2>&1\n" + oddPatch + "P\n":      odd,
		"cat <<'EOF' | apply_patch\n" + oddPatch + "EOF":    odd,
		"apply_patch " + singleQuote(oddPatch):              odd,
		"apply_patch " + doubleQuote(oddPatch):              odd,
		"apply_patch <<<" + singleQuote(oddPatch):           odd,
		"bash -lc " + singleQuote(fedPatch):                 odd,
		"/bin/sh -c " + doubleQuote(fedPatch):               odd,
		"apply_patch <<EOF\n" + plainPatch + "EOF":          plain,
		"apply_patch <<-'EOF'\n\t" + plainPatch + "\tEOF":   plain,
		`apply_patch $'a\nit\'s'`:                           {Patch: "a\nit's"},
		"apply_patch \"$(cat <<'EOF'\na\nEOF\n)\"":          {Patch: "a"},
		"apply_patch <<'EOF'\n" + long + "EOF":              {Patch: long},
		"cd 'my dir' && " + fedPatch:                        {Patch: oddPatch, Folders: []string{"my dir"}, Lasting: 1},
		"cd a; bash -c " + singleQuote("cd b && "+fedPatch): {Patch: oddPatch, Folders: []string{"a", "b"}, Lasting: 1},
		"(cd a && " + fedPatch + "\n)":                      {Patch: oddPatch, Folders: []string{"a"}},
	} {
		if got, err := shellscan.ReadPatch(command); err != nil || !reflect.DeepEqual(got, &want) {
			t.Errorf("%.100q: got %.200v, %v", command, got, err)
		}
	}
}

func TestOtherFormsOfAPatchGetAdvice(t *testing.T) {
	for _, command := range []string{
		fedPatch + "\ngo test", "mkdir a && " + fedPatch, "cd a || " + fedPatch, "cd $X && " + fedPatch, "A=1 " + fedPatch,
		"env A=1 " + fedPatch, "timeout 5 " + fedPatch, "sudo " + fedPatch, "bash -c " + singleQuote("true; "+fedPatch),
		"apply_patch", "apply_patch <p.txt", "cat p.txt | apply_patch", `apply_patch "$P"`, "apply_patch a b", "apply_patch x >log", "apply_patch x &",
		"apply_patch <<EOF\n+$HOME\nEOF", "apply_patch <<EOF\n+a\\\\b\nEOF", "apply_patch <<EOF\n+a\\\n+b\nEOF",
		"apply_patch <<'EOF'\n" + plainPatch, "if true; then apply_patch x; fi",
	} {
		if got, err := shellscan.ReadPatch(command); got != nil || err == nil || !strings.Contains(err.Error(), "apply_patch <<'EOF'") {
			t.Errorf("%q: got %v, %v", command, got, err)
		}
	}
}

func TestACommandMayMentionThePatchProgram(t *testing.T) {
	for _, command := range []string{
		"ls", "grep -r apply_patch .", "./apply_patch x", "env tools/apply_patch x", "cat .git/hooks/applypatch-msg",
		"git commit -m 'apply_patch: fix'", "cat >doc <<'END'\n" + fedPatch + "\nEND", "bash -c 'echo apply_patch'",
	} {
		if got, err := shellscan.ReadPatch(command); got != nil || err != nil {
			t.Errorf("%q: got %v, %v", command, got, err)
		}
	}
}
