package shell

import (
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
