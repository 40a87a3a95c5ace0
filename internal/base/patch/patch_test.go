package patch_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/patch"
)

func envelope(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch\n" }

func apply(text, hunks string) (string, []patch.Placement, error) {
	sections, err := patch.Parse(envelope("*** Update File: f\n" + hunks))
	if err != nil {
		return "", nil, err
	}
	return patch.Apply(text, sections[0].Hunks)
}

const whole = `*** Begin Patch
*** Add File: new file.txt
+one

+three

*** Update File: a.py
*** Move to: b.py
@@ class A:
@@     def f():
 *** Delete File: only a line
-old
+new
*** End of File
*** Delete File: gone
*** End Patch`

func TestParse(t *testing.T) {
	want := []patch.Section{
		{Action: patch.Add, Path: "new file.txt", Content: "one\n\nthree\n"},
		{Action: patch.Update, Path: "a.py", MoveTo: "b.py", Hunks: []patch.Hunk{{
			Anchors: []string{"class A:", "    def f():"}, AtEnd: true,
			Lines: []patch.Line{{Sign: patch.Kept, Text: "*** Delete File: only a line"}, {Sign: patch.Removed, Text: "old"}, {Sign: patch.Added, Text: "new"}},
		}}},
		{Action: patch.Delete, Path: "gone"},
	}
	for name, text := range map[string]string{
		"plain":         whole,
		"CRLF":          strings.ReplaceAll(whole, "\n", "\r\n"),
		"padded":        "\n  " + whole + " \n\n",
		"here-document": "apply_patch <<'EOF'\n" + whole + "\nEOF\n",
		"fenced":        "```diff\n" + whole + "\n```",
		"two envelopes": strings.Replace(whole, "*** Update", "*** End Patch\n*** Begin Patch\n*** Update", 1),
	} {
		if got, err := patch.Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	start, _, _ := strings.Cut(whole, "-old")
	if got := patch.Paths(start); !slices.Equal(got, []string{"new file.txt", "a.py"}) {
		t.Errorf("the start of it names %q", got)
	}
}

func TestSyntaxErrorsNameTheLineAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                           "Line 1 of the patch: a patch starts with",
		"--- a\n+++ b\n":                             "not a unified diff",
		"*** Begin Patch":                            "a patch ends with",
		"*** Begin Patch\n*** Add File: a\n+x":       "Line 3 of the patch: a patch ends with",
		envelope(""):                                 "names no file",
		envelope("*** Add File:"):                    "and a path",
		envelope("*** Add File: a\n+x\ny"):           "Line 4 of the patch: each line of a file to add starts with +",
		envelope("*** Delete File: a\n-x"):           `not "-x"`,
		envelope("*** Update File: a\n@@"):           "has no hunk",
		envelope("*** Update File: a\n@@\nx"):        "starts with a space, - or +",
		envelope("*** Update File: a\n*** Move to:"): "needs a path",
	} {
		if _, err := patch.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

const (
	three   = "one\ntwo\nthree\n"
	classes = "class A:\n def f():\n  x\n def g(n):\n  x\nclass B:\n def f():\n  x\n def g(n):\n  x\n"
)

func TestApply(t *testing.T) {
	lastX := strings.TrimSuffix(classes, "x\n") + "y\n"
	for _, c := range []struct{ name, text, hunks, want string }{
		{"no @@", three, " one\n-two\n+2", "one\n2\nthree\n"},
		{"each after the last", "x\ny\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\ny\n2\n"},
		{"exact before lenient", " x\nx\n", "-x\n+y", " x\ny\n"},
		{"at the end", "x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"},
		{"two anchors", classes, "@@ class B:\n@@ def g(n):\n-  x\n+  y", lastX},
		{"a short anchor", classes, "@@ class B\n@@ def g\n-  x\n+  y", lastX},
		{"an anchor again", classes, "@@ class B:\n  def f():\n@@ class B:\n  def g(n):\n-  x\n+  y", lastX},
		{"an anchor that is also context", three, "@@ two\n two\n-three\n+3", "one\ntwo\n3\n"},
		{"line numbers", three, "@@ -2,1 +2,1 @@\n-two\n+2", "one\n2\nthree\n"},
		{"only new lines", three, "@@\n+four\n@@\n-one\n+1", "1\ntwo\nthree\nfour\n"},
		{"only new lines, anchored", three, "@@ one\n+half", "one\nhalf\ntwo\nthree\n"},
		{"out of order", three, "@@\n-three\n+3\n@@\n-one\n+1", "1\ntwo\n3\n"},
		{"shared context", three, "@@\n-one\n+1\n two\n@@\n two\n-three\n+3", "1\ntwo\n3\n"},
		{"a blank with no sign", "a\n\nb\n", " a\n\n-b\n+c", "a\n\nc\n"},
		{"a blank between hunks", three, "@@\n-one\n+1\n\n@@\n-three\n+3\n", "1\ntwo\n3\n"},
		{"kept lines keep their bytes", "\ta – “q” \nb\n", " a - \"q\"\n-b\n+c", "\ta – “q” \nc\n"},
		{"bytes that are not UTF-8", "caf\xe9\nb\n", " caf\uFFFD\n-b\n+c", "caf\xe9\nc\n"},
		{"mixed endings", "a\nb\r\nc\n", "+0\n a\n-b\n+x\n+y", "0\na\nx\r\ny\r\nc\n"},
		{"no final newline", "a\r\nb", " b\n+c", "a\r\nb\r\nc"},
		{"no final newline, last line removed", "a\nb", "-b", "a"},
		{"a final newline is added", "a", "-a\n\\ No newline at end of file\n+a", "a\n"},
		{"a final newline is removed", "a\n", "-a\n+a\n\\ No newline at end of file", "a"},
		{"everything", three, "-one\n-two\n-three", ""},
		{"an empty file", "", "+x", "x\n"},
	} {
		if got, _, err := apply(c.text, c.hunks); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestMisses(t *testing.T) {
	for _, c := range []struct {
		text, hunks string
		want        patch.MissError
	}{
		{three, "-one\n@@\n-tw", patch.MissError{Hunk: 1}},
		{three, "@@ four\n-two", patch.MissError{Anchor: "four"}},
		{three, "@@ three\n-one", patch.MissError{Elsewhere: true}},
		{three, "-one\n*** End of File", patch.MissError{Elsewhere: true}},
		{three, "-two\n@@\n-two", patch.MissError{Hunk: 1, Elsewhere: true}},
		{"x\nx\ny\n", "-y\n@@\n-x", patch.MissError{Hunk: 1, Elsewhere: true}},
	} {
		_, _, err := apply(c.text, c.hunks)
		if got, ok := errors.AsType[*patch.MissError](err); !ok || *got != c.want {
			t.Errorf("%q: got %#v, want %+v", c.hunks, err, c.want)
		}
	}
}

func TestDoubtsAreReported(t *testing.T) {
	for hunks, want := range map[string][]patch.Placement{
		"-x":         {{Line: 1, Rival: 3}},
		"-x\n@@\n-x": {{Line: 1}, {Line: 3}},
		"-y":         {{Line: 2, Inexact: true}},
	} {
		if _, got, _ := apply("x\n y\nx\n", hunks); !slices.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", hunks, got, want)
		}
	}
}

// Whatever the changes, context and line breaks, a patch made from two texts turns the
// one into the other.
func TestAPatchMakesWhatItWasMadeFrom(t *testing.T) {
	odd := []string{"", "  ", "@@ ", "+", "-", "*** End Patch ", "*** Add File: ", "é“"}
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 0))
		var before, after, hunks []string
		inHunk := false
		emit := func(line string) {
			if !inHunk {
				hunks = append(hunks, "@@")
			}
			inHunk = true
			hunks = append(hunks, line)
		}
		for i := range 1 + r.IntN(20) {
			line := fmt.Sprint(odd[r.IntN(len(odd))], i)
			before = append(before, line)
			switch choice := r.IntN(4); {
			case choice == 0 && i > 0:
				inHunk = false
				after = append(after, line)
				continue
			case choice == 1 && i > 0:
				emit("-" + line)
			default:
				emit(" " + line)
				after = append(after, line)
			}
			for range r.IntN(3) {
				added := odd[r.IntN(len(odd))]
				emit("+" + added)
				after = append(after, added)
			}
		}
		ending := []string{"\n", "\r\n"}[r.IntN(2)]
		last := ending
		if len(before) > 1 && r.IntN(3) == 0 {
			last = ""
		}
		got, _, err := apply(strings.Join(before, ending)+last, strings.Join(hunks, "\n"))
		if want := strings.Join(after, ending) + last; got != want || err != nil {
			t.Fatalf("seed %d: got %q, %v; want %q", seed, got, err, want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(whole, classes)
	f.Add(envelope("*** Update File: f\n@@ one\n-two\n+2\n\n@@\n three\n\\ No newline at end of file"), three)
	f.Fuzz(func(t *testing.T, source, text string) {
		sections, err := patch.Parse(source)
		if _, ok := errors.AsType[*patch.SyntaxError](err); ok != (len(sections) == 0) {
			t.Fatalf("got %d sections and %v", len(sections), err)
		}
		for _, section := range sections {
			got, _, err := patch.Apply(text, section.Hunks)
			if err != nil {
				continue
			}
			if len(section.Hunks) == 0 && got != text {
				t.Fatalf("no hunk made %q of %q", got, text)
			}
			for _, hunk := range section.Hunks {
				for _, line := range hunk.Lines {
					if line.Sign == patch.Added && !strings.Contains(got, strings.TrimSuffix(line.Text, "\r")) {
						t.Fatalf("%q is missing from %q", line.Text, got)
					}
				}
			}
		}
	})
}
