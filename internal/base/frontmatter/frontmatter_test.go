package frontmatter_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/frontmatter"
)

// between reads some lines, and checks that they cost neither neighbour its value.
func between(t *testing.T, lines string) frontmatter.Fields {
	t.Helper()
	f, body, err := frontmatter.Cut("---\nbefore: b\n" + lines + "\nafter: a\n---\nBody")
	if err != nil || body != "Body" || f.Text("after") != "a" || !strings.HasPrefix(f.Text("before"), "b") {
		t.Fatalf("%q gives %+v, the body %q and %v", lines, f, body, err)
	}
	return f
}

func TestTextAsPeopleWriteIt(t *testing.T) {
	for lines, want := range map[string]string{
		"my-key: Use when: a, b":              "Use when: a, b",
		"my-key: [a] [b]":                     "[a] [b]",
		"my-key: [file]":                      "[file]",
		"my-key: *.go @me `x` {y":             "*.go @me `x` {y",
		"my-key:tight":                        "tight",
		"My_Key\t: \tspaced  ":                "spaced",
		`"myKey": "a \"b\": c"`:               `a "b": c`,
		`my-key: 'it''s'`:                     "it's",
		`my-key: "fast" or "slow"`:            `"fast" or "slow"`,
		`my-key: "C:\Users\me"`:               `C:\Users\me`,
		"my-key: see #12 # why":               "see #12",
		"my-key: 1.10":                        "1.10",
		"my-key: one\n  two: 2\n\n  three":    "one two: 2 three",
		"my-key: >\n  one\n  two":             "one two",
		"my-key: |\n  one\n  ---\n  # two":    "one\n---\n# two",
		"my-key: >-\n\tone\n\ttwo":            "one two",
		"my-key: one\nand a stray line":       "one and a stray line",
		"a stray line\nmy-key: x":             "x",
		"# my-key: old\nmy-key: a\nmy-key: b": "b",
		"my-key: null":                        "",
		"other:\n  my-key: nested":            "",
	} {
		if got := between(t, lines).Text("my-key"); got != want {
			t.Errorf("%q gives %q, want %q", lines, got, want)
		}
	}
}

func TestListsAsPeopleWriteThem(t *testing.T) {
	want := []string{"Read", "Bash(git log:*, x)", "*.{ts,tsx}"}
	for _, value := range []string{
		" Read, Bash(git log:*, x), *.{ts,tsx}",
		" Read,Bash(git log:*, x),*.{ts,tsx},",
		` "Read, Bash(git log:*, x), *.{ts,tsx}"`,
		` "Read", "Bash(git log:*, x)", '*.{ts,tsx}'`,
		" [Read, Bash(git log:*, x), *.{ts,tsx}]",
		` ["Read", "Bash(git log:*, x)", "*.{ts,tsx}",] # why`,
		" [\n\"Read\",\n\"Bash(git log:*, x)\",\n\"*.{ts,tsx}\"\n]",
		"\n  - Read # why\n  - Bash(git log:*, x)\n  - '*.{ts,tsx}'",
		"\n- Read\n\n# why\n- Bash(git log:*, x)\n- *.{ts,tsx}",
		"\n\t- Read\n\t- Bash(git log:*, x)\n\t- *.{ts,tsx}",
		" Read,\n  Bash(git log:*, x),\n  *.{ts,tsx}",
		" >\n  Read, Bash(git log:*, x),\n  *.{ts,tsx}",
		" |\n\tRead\n\tBash(git log:*, x)\n\t*.{ts,tsx}",
	} {
		if got := between(t, "tools:"+value).List("tools"); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", value, got)
		}
	}
}

func TestWhereTheBodyStarts(t *testing.T) {
	for _, c := range []struct {
		text, body string
		err        error
	}{
		{"\n--- \na: b\n---  \nBody\n---\nMore", "Body\n---\nMore", nil},
		{"---\n---\nBody", "Body", nil},
		{"---\na: b\n---", "", nil},
		{"a: b\n---\nBody", "a: b\n---\nBody", nil},
		{"---\nA rule, then prose.\n---\nBody", "---\nA rule, then prose.\n---\nBody", nil},
		{"---\n# Title\n---\nBody", "---\n# Title\n---\nBody", nil},
		{"---\na: b\nBody", "---\na: b\nBody", frontmatter.ErrUnclosed},
	} {
		if _, body, err := frontmatter.Cut(c.text); body != c.body || !errors.Is(err, c.err) {
			t.Errorf("%q gives %q and %v", c.text, body, err)
		}
	}
}

func TestDecode(t *testing.T) {
	f := between(t, "good:\n  a:\n    - 1\nshape: [1]\nbroken:\n  a: [1")
	var got map[string][]int
	if err := f.Decode("good", &got); err != nil || !slices.Equal(got["a"], []int{1}) {
		t.Errorf("got %v and %v", got, err)
	}
	for key, want := range map[string]string{"shape": "shape has the wrong shape", "broken": "broken is not valid YAML"} {
		if err := f.Decode(key, &got); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFromJSON(t *testing.T) {
	f := frontmatter.FromJSON(map[string]json.RawMessage{"maxTurns": []byte("3"), "a": []byte(`"\ud83d\ude00: <b>\n# c"`), "tools": []byte(`["Read", "Bash(a, b)"]`)})
	if f.Text("max-turns") != "3" || f.Text("a") != "😀: <b>\n# c" || !slices.Equal(f.List("tools"), []string{"Read", "Bash(a, b)"}) {
		t.Errorf("got %+v", f)
	}
}

func FuzzCut(f *testing.F) {
	f.Add("---\na: [b, 'c'] # d\n---\nBody")
	f.Add("---\na: |\n  x\n  ---\nb:\n- &y [*y]\n---")
	f.Add("--- \n a: \"\\ud83d\n\t- {")
	f.Fuzz(func(t *testing.T, text string) {
		fields, body, err := frontmatter.Cut(text)
		if !strings.HasSuffix(text, body) || body != text && err != nil {
			t.Fatalf("the body is %q, with %v", body, err)
		}
		if slices.Contains(fields.List("a"), "") || !fields.Has("a") && fields.Text("a") != "" {
			t.Errorf("a is %q", fields.List("a"))
		}
		_ = fields.Decode("a", new(any))

		// Whatever one field holds, the next is read and the body stays whole.
		between(t, "a: "+strings.ReplaceAll(text, "\n", "\n  "))
	})
}
