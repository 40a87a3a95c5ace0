package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var nohupTexts = map[string][]nohupCall{
	`"up": "nohup npx vite --host > log 2>&1 &",`:       {{"vite"}},
	"\tnohup ./bin/serve 2>err & nohup node $(APP)\r\n": {{"serve"}, {"node"}},
	`nohup "$@" &`:                   {{""}},
	"nohup ./start.sh production &":  {{""}},
	"nohup.out\nrm nohup.out; nohup": nil,
}

func TestTheCallsOfNohupAreFoundInAnyText(t *testing.T) {
	for text, want := range nohupTexts {
		if got := nohupCalls(text); !slices.Equal(got, want) {
			t.Errorf("%q has %q", text, got)
		}
	}
}

func FuzzNohupCalls(f *testing.F) {
	for text := range nohupTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, call := range nohupCalls(text) {
			if !strings.Contains(text, call.word) {
				t.Errorf("%q has no word %q", text, call.word)
			}
		}
	})
}

func TestACommandLeadsOnlyToTheRecipesThatItNames(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"Makefile": ".PHONY: all up\r\nRUN := echo A\r\nall: build\r\nbuild:\r\n\techo B\r\n\r\n# echo X\r\n\techo C\r\n" +
			"up down: build\r\nifdef CI\r\n\t$(RUN)\r\nendif\r\n\tnpm run dev\r\n",
		"justfile":     "set shell := ['bash', '-c']\nlist:\n  echo D\nserve port='1':\n  ./run.sh\n",
		"package.json": `{"scripts": {"predev": "echo E", "dev": "node app.js", "ship": "./run.sh"}}`,
		"app.js":       "F; ship",
		"run.sh":       "echo G; rake",
		"Rakefile":     "H",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{"make": "BC", "make -j up": "ABCEF", "just serve": "DGH", "yarn ship": "GH", "ls": ""} {
		marks := slices.DeleteFunc(wordsOf(recipesOf(command, dir, nil)), func(word string) bool { return len(word) != 1 || word < "A" || word > "Z" })
		slices.Sort(marks)
		if got := strings.Join(slices.Compact(marks), ""); got != want {
			t.Errorf("%s leads to %q", command, got)
		}
	}
}
