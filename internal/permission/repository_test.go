package permission_test

import (
	"testing"

	"github.com/skiff/skiff/message"
)

func TestGitIsJudgedWhereItRuns(t *testing.T) {
	const monitor = "[core]\n\tfsmonitor = ./x\n"
	run(t, map[string]scene{
		"a folder that poses as a repository": {
			mode: message.ModeAcceptEdits, trusted: true,
			files: list{"v/HEAD", "v/refs/x", "v/in/x", "half/HEAD", "way -> v/in"},
			rules: list{"allow Bash(git status *)", "allow Bash(git add *)", "allow Bash(git clone *)"},
			allow: list{"git status v", "cd pkg && git add . && git status", "cd half && git status", "touch x && git status", "Boxed cd v && git status"},
			user: list{"cd v && git status", "cd v/in && git add .", "cd way && git status", "git -C v status", "git -C way/.. status", "cd pkg || cd x; cd ../v; git status",
				"cp -r v w && cd w && git status", "mkdir half/refs && cd half && git status", "git clone u c && cd c/v && git status"},
			ask: list{"git -C pkg add ."},
		},
		"a trusted project": {
			trusted: true, files: list{".git/config: " + monitor, "pkg/.git/config: " + monitor, "src/.git/config"},
			allow: list{"git status", "cd src && git status"}, user: list{"cd pkg && git status"},
		},
		"an untrusted one": {
			files: list{".git/config: " + monitor}, rules: list{"allow Bash(git diff *)", "allow Bash(git commit *)"},
			allow: list{"git commit -m x", "Boxed git status"}, user: list{"git status", "git diff", "cd pkg && git log"},
		},
		"ordinary settings": {
			files: list{".git/hooks/pre-commit", ".git/config: [core]\r\n\tfsmonitor = true\r\n\thooksPath = .husky/_\n[remote \"path\"]\n\turl = ../command\n" +
				"[filter \"lfs\"]\n\tclean = git-lfs clean -- %f\n"},
			allow: list{"git status"},
		},
	})
}

func TestGitAsksWhenAnUntrustedRepositoryNamesAProgram(t *testing.T) {
	for name, files := range map[string]list{
		"on the section's line": {".git/config: [core] FSMonitor=./x"},
		"a filter":              {".git/config: [filter \"a\"]\nclean = ./x"},
		"textconv":              {".git/config: [diff \"a\"]\r\n\ttextconv\t= ./x\r\n"},
		"an external diff":      {".git/config: [diff]\nexternal = ./x"},
		"an include":            {".git/config: [includeIf \"onbranch:a\"]\npath = ../x"},
		"a lazy fetch":          {".git/config: [remote \"a\"]\npromisor\n"},
		"a worktree's own":      {".git/config.worktree: [gpg]\nprogram = ./x"},
		"a hook":                {".git/hooks/post-index-change"},
		"a hook elsewhere":      {".git/config: [core]\nhooksPath = h", "h/post-index-change"},
		"a common folder":       {".git/commondir: ../c\n", "c/config: [core]\nfsmonitor = ./x"},
		"a .git file":           {"pkg/.git: gitdir: ../g\n", "g/config: [core]\nfsmonitor = ./x"},
	} {
		t.Run(name, scene{files: files, user: list{"cd pkg && git status"}}.check)
	}
}
