package markdown_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/base/racetest"
	"github.com/skiff/skiff/internal/front/tui/markdown"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

func bare(lines []string) string { return ansi.Strip(strings.Join(lines, "\n")) }

func TestLayout(t *testing.T) {
	long := "curl " + strings.Repeat("--long-option ", 14) + "END"
	for name, c := range map[string]struct{ in, want string }{
		"nothing":         {"\n \n", ""},
		"wrapped":         {"one two three four five six seven", "one two three four five\nsix seven"},
		"wide characters": {strings.Repeat("山川", 7), strings.Repeat("山川", 6) + "\n山川"},
		"breaks":          {"\na\nb  \nc\\\nd<br>e\n\n\n\nf\n\n", "a\nb\nc\nd\ne\n\nf"},
		"CRLF and BOM":    {"\uFEFF# T\r\n\r\n```\r\na\r\n```\r\n", "T\n\na"},
		"marks":           {"**a** _b_ ~~c~~ `*d*` \\* &lt;", "a b c *d* * <"},
		"not marks":       {"a_b_c 2 * 3 Vec<T> #1", "a_b_c 2 * 3 Vec<T> #1"},
		"across lines":    {"**a\nb** c", "a\nb c"},
		"headings":        {"a\n## B ##\nc\n\nD\n===", "a\n\nB\nc\n\nD"},
		"rule":            {"a\n\n* * *\nb", "a\n\n" + strings.Repeat("─", 24) + "\nb"},
		"list":            {"- one two three four five six\n  - b\nlazy\n-\n- [x] c", "• one two three four\n  five six\n  • b\n    lazy\n•\n• [x] c"},
		"numbers":         {"9. a\n  - b\n\n10. c\n\n    d\n\ne", "9. a\n   • b\n\n10. c\n\n    d\n\ne"},
		"empty item":      {"-\n\na", "•\n\na"},
		"tabbed list":     {"- a\n\t- b\n\t\t- c", "• a\n  • b\n    • c"},
		"quote":           {"a\n\n> b\n>\n> - c\n\nd", "a\n\n│ b\n│\n│ • c\n\nd"},
		"code":            {"a\n```sh\n" + long + "\n\n\n\tx  \n```\nb", "a\n\n" + long + "\n\n\n\tx  \n\nb"},
		"code in a list":  {"1. a\n   ```make\n   b:\n   \tc\n   ```\n2. d", "1. a\n\nb:\n\tc\n\n2. d"},
		"code as an item": {"- ```\n  a\nb\n  ```", "•\na\nb"},
		"code in a quote": {"> ```\n>  a\nb", " a\n\nb"},
		"nested fences":   {"````md\n```go\n```\n````", "```go\n```"},
		"indented code":   {"a\n\n    *b*\n    \tc", "a\n\n*b*\n\tc"},
		"table":           {"a\n| k | n |\n|---|--:|\n| `x\\|y` | 1 |\n| 山 | 200 |\nb", "a\n\nk      n\n───  ───\nx|y    1\n山   200\n\nb"},
		"extra cells":     {"a|b\n-|-\n1|2|3", "a  b\n─  ─────\n1  2 | 3"},
		"records":         {"|k|v|\n|-|-|\n|first key|a long first value|\n|b|c|", "k: first key\nv: a long first value\n\nk: b\nv: c"},
		"links":           {"[a](http://b.c)\n<http://d.e>\n![f](g.png)", "a (http://b.c)\nhttp://d.e\nf (g.png)"},
		"escapes":         {"a\x1b[2Jb\u202ec&#27;[2Jd&#x202e;\x1b]0;t\ne", "abcd\ne"},
	} {
		if diff := cmp.Diff(c.want, bare(markdown.Render(c.in, 24))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestStyles(t *testing.T) {
	for in, want := range map[string]string{
		"**a *b***":                       styled.Bold.Paint("a ") + styled.Bold.With(styled.Italic).Paint("b"),
		"```go\nreturn 1":                 styled.Magenta.Paint("return") + " " + styled.Cyan.Paint("1"),
		"```go\n/* a\nb\nif":              styled.Faint.Paint("if"),
		"```go\n/* a\n*/\nif":             styled.Magenta.Paint("if"),
		"```py\n'''a\nif":                 styled.Green.Paint("if"),
		"```py\n\"\"\"a\nb\"\"\"\nreturn": styled.Magenta.Paint("return"),
		"```unheard-of\nif":               "if",
	} {
		if lines := markdown.Render(in, 80); lines[len(lines)-1] != want {
			t.Errorf("%q gives %q, want it to end with %q", in, lines, want)
		}
	}
}

func TestALexerThatLoopsIsNotUsed(t *testing.T) {
	const code = "<a b='c\n{{ x \\\n$(( @\"\ncat <<E\n=begin"
	if got := markdown.Render("```rc\n"+code, 80); strings.Join(got, "\n") != code {
		t.Errorf("got %q, want it plain", got)
	}
}

func TestOnlyAnHonestWebAddressIsClickable(t *testing.T) {
	link := regexp.MustCompile("\x1b]8;;([^\x1b]+)\x1b\\\\(.*?)\x1b]8;;\x1b\\\\")
	for in, want := range map[string]int{
		"[bank.example](https://evil.example)":   1,
		"see https://a.example/b.":               1,
		"[a](file:///etc/passwd)":                0,
		"[a](javascript:b)":                      0,
		"[a](https://bank.example@evil.example)": 0,
		"[a](https://b.example/&#27;c)":          0,
	} {
		links := link.FindAllStringSubmatch(markdown.Render(in, 80)[0], -1)
		if len(links) != want || want == 1 && links[0][1] != ansi.Strip(links[0][2]) {
			t.Errorf("%q has the links %q", in, links)
		}
	}
}

func TestLiveHidesHalfTypedMarks(t *testing.T) {
	s := markdown.NewStream(80)
	for _, c := range []byte("# T\n\nA **bold *and* `co de`** ~~old~~ _é_ [link](http://a.b).\n\n- x\n\n|a|b|\n|-|-|\n|1|**2**|\n\n```go\nx\n```\n") {
		s.Write(string([]byte{c}))
		if live := bare(s.Live()); strings.ContainsAny(live, "#*`~_[]|\uFFFD") {
			t.Errorf("after %q the live area is %q", c, live)
		}
	}
	s.Write("so **bo")
	if got, want := s.Live(), []string{"", "so " + styled.Bold.Paint("bo")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNothingPilesUp(t *testing.T) {
	for name, c := range map[string]struct {
		start, piece string
		most         int
	}{
		"list":        {"", "- item\n", 1},
		"code":        {"```go\n", "x++\n", 0},
		"lines":       {"", "a line\n", 1},
		"open marks":  {"", "**a line\n", 9},
		"table":       {"|a|\n|-|\n", "|b|\n", 31},
		"paragraph":   {"", "some more of the same old words ", 60},
		"single word": {"", strings.Repeat("山", 20), 60},
	} {
		s := markdown.NewStream(80)
		s.Write(c.start)
		for range racetest.Rounds(150) {
			s.Write(c.piece)
			if n := len(s.Live()); n > c.most {
				t.Fatalf("%s: %d lines are live", name, n)
			}
		}
	}
}

func TestLongLinesLoseNothing(t *testing.T) {
	text := strings.Repeat("plain **bold words here** and `a b` ", 3000)
	want := styled.Wrap(strings.NewReplacer("*", "", "`", "").Replace(text), 70)
	if got := bare(markdown.Render(text, 70)); got != bare(want) {
		t.Errorf("prose differs: %s", cmp.Diff(bare(want), got))
	}
	if got := markdown.Render("```go\n"+text, 70); !slices.Equal(got, []string{text}) {
		t.Errorf("a line of code became %d lines, or changed", len(got))
	}
}

func TestSetWidth(t *testing.T) {
	s := markdown.NewStream(80)
	s.Write("one two")
	s.Live()
	s.SetWidth(4)
	if live, last := bare(s.Live()), bare(s.Close()); live != "one\ntwo" || last != live || s.Live() != nil {
		t.Errorf("live %q, committed %q, then live %q", live, last, s.Live())
	}
}

func TestHighlight(t *testing.T) {
	got := markdown.Highlight("echo 'a\nb'\rrm\n", "sh")
	if want := "echo 'a\nb'\\rrm"; bare(got) != want || !strings.HasPrefix(got[1], styled.Green.Paint("b'")[:7]) {
		t.Errorf("got %q, want %q in colour", got, want)
	}
}

func TestALanguageIsKnownByNameOrFile(t *testing.T) {
	const code = "if x: 'a' \"b\" 1"
	for name, same := range map[string]string{
		"Go": "golang", "main.go": "go", "yml": "yaml", "h": "c", "rs": "rust", "Dockerfile": "docker", "tsx": "typescript",
		"console": "bash session", "markdown": "", "no-such": "", "a.": "",
	} {
		got := markdown.Highlight(code, name)
		if !cmp.Equal(got, markdown.Highlight(code, same)) || same == "yaml" && got[0] == code {
			t.Errorf("%q gives %q, want it as for %q", name, got, same)
		}
	}
}

// These match a style or a link, from where it opens to where it closes.
var (
	ourStyle = regexp.MustCompile("\x1b\\[[0-9;]+m([^\x1b]*)\x1b\\[m")
	ourLink  = regexp.MustCompile("\x1b]8;;https?://[!-~]+\x1b\\\\([^\x1b]*)\x1b]8;;\x1b\\\\")
)

// check streams text in random pieces, and holds the result to all that the package promises.
func check(t *testing.T, text string, width int, random *rand.Rand) {
	t.Helper()
	harmless := func(line string) {
		rest := ourLink.ReplaceAllString(ourStyle.ReplaceAllString(line, "$1"), "$1")
		if !utf8.ValidString(rest) || strings.ContainsFunc(rest, func(r rune) bool {
			return r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		}) {
			t.Fatalf("%q gives the line %q", text, line)
		}
	}
	s := markdown.NewStream(width)
	var got []string
	for rest := text; rest != ""; {
		n := min(1+random.IntN(8+len(text)/20), len(rest))
		got, rest = append(got, s.Write(rest[:n])...), rest[n:]
		for _, line := range s.Live() {
			if harmless(line); styled.Width(line) > width {
				t.Fatalf("%q gives the live line %q, wider than %d", text, line, width)
			}
		}
	}
	got = append(got, s.Close()...)
	if diff := cmp.Diff(markdown.Render(text, width), got); diff != "" {
		t.Fatalf("%q (-whole +streamed):\n%s", text, diff)
	}
	for _, line := range got {
		harmless(line)
	}
}

var fragments = []string{
	"\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word", "two words ", "山川", "👩‍💻", "e\u0301",
	"- ", "1. ", "> ", "# ", "---", "===", "```", "```go\n", "~~~", "*", "**", "_", "~~", "`", "\\", "/*", `"`,
	"|", "|a|b|\n|-|:-:|\n", "[", "](", ")", "<", ">", "<br>", "https://a.example/b",
	"\x1b", "\x1b[31m", "\x1b]8;;x\x07", "\u009b", "\xc2", "\x9b", "\u202e", "&#27;", "&#x9b;", "&#10;", "&#x202e;",
}

func TestAnyCutRendersTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range racetest.Rounds(500) {
		var text strings.Builder
		for range random.IntN(50) {
			text.WriteString(fragments[random.IntN(len(fragments))])
			if random.IntN(400) == 0 {
				text.WriteString(strings.Repeat("é "+fragments[random.IntN(len(fragments))], 900))
			}
		}
		check(t, text.String(), 4+random.IntN(60), random)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(strings.Join(fragments, ""), uint8(20))
	f.Add(sample, uint8(60))
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		check(t, text, 8+int(width), rand.New(rand.NewPCG(uint64(width), 0)))
	})
}

const sample = "## Totals\n\nThe **cart** ignores `qty`, as [the report](https://a.example/1) says.\n\n" +
	"- Fix the sum\n- Add a test\n\n```go\nfor _, i := range items {\n\tt += i.Price * i.Qty // each\n}\n```\n\n|a|b|\n|-|-|\n|1|2|\n\n"

// BenchmarkRender has two sizes of each text: equal speeds show linear time.
func BenchmarkRender(b *testing.B) {
	for _, c := range []struct{ name, start, piece string }{
		{"reply", "", sample},
		{"paragraph", "", "more words "},
		{"word", "", "x"},
		{"code", "```go\n", "x := f(1)\n"},
		{"fences", "", "```unknown\nx\n```\n"},
		{"table", "|a|b|\n|-|-|\n", "|1|2|\n"},
		{"nesting", "", "> - "},
		{"brackets", "", "[a]("},
		{"emphasis", "", "*a _b "},
	} {
		for _, size := range []int{500_000, 5_000_000} {
			text := c.start + strings.Repeat(c.piece, size/len(c.piece))
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					markdown.Render(text, 100)
				}
			})
		}
	}
}

func BenchmarkFrame(b *testing.B) {
	s := markdown.NewStream(100)
	for b.Loop() {
		s.Write("a **long** paragraph ")
		s.Live()
	}
}
