package recall_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/tools/recall"
	"github.com/skiff/skiff/internal/tools/tooltest"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

type input = map[string]any

type log struct {
	t         *testing.T
	records   []transcript.Record
	err       error
	resultCap int
}

func newLog(t *testing.T) *log { return &log{t: t, resultCap: tool.DefaultResultCap} }

func (l *log) EachMessage(yield func(string, message.Message) bool) error {
	for _, r := range l.records {
		if !yield(transcript.ShortID(r.ID), r.Message) {
			break
		}
	}
	return l.err
}

// add returns the id by which the record is recalled.
func (l *log) add(kind message.Kind, content ...message.Block) string {
	id := fmt.Sprint("record-", len(l.records))
	l.records = append(l.records, transcript.Record{Message: message.Message{Kind: kind, ID: id, Content: content}})
	return transcript.ShortID(id)
}

func (l *log) say(text string) string { return l.add(message.User, message.Text(text)) }

func (l *log) exchange(name, input string, output ...message.Block) (callID, resultID string) {
	return l.add(message.Assistant, message.Block{Type: message.ToolUseBlock, CallID: "c", Name: name, Input: []byte(input)}),
		l.add(message.User, message.Block{Type: message.ToolResultBlock, CallID: "c", Content: output})
}

func (l *log) run(ctx context.Context, in input) (tool.Result, error) {
	call := tooltest.New(l.t).Call(recall.Tool(l), in)
	call.ResultCap = l.resultCap
	return recall.Tool(l).Run(ctx, call)
}

// recall also wants the answer to be text within the cap.
func (l *log) recall(in input) string {
	l.t.Helper()
	result, err := l.run(l.t.Context(), in)
	if err != nil {
		l.t.Fatal(err)
	}
	text := result.Content.Text()
	if len(text) > l.resultCap || !utf8.ValidString(text) {
		l.t.Errorf("the answer to %.80v has %d bytes, for a cap of %d, or is not UTF-8", in, len(text), l.resultCap)
	}
	return text
}

var more = regexp.MustCompile(`\n\[\w+ \d+-\d+ of \d+\. For more, give offset (\d+)\.\]$`)

// pages follows the notes on how to go on, and leaves them out.
func (l *log) pages(in input) (pages []string) {
	l.t.Helper()
	for {
		text := l.recall(in)
		note := more.FindStringSubmatch(text)
		if note == nil {
			return append(pages, text)
		}
		pages = append(pages, strings.TrimSuffix(text, note[0]))
		in["offset"], _ = strconv.Atoi(note[1])
	}
}

func hitIDs(text string) (ids string) {
	for _, hit := range regexp.MustCompile(`(?m)^\[id (\w+),`).FindAllStringSubmatch(text, -1) {
		ids += hit[1]
	}
	return ids
}

func TestPagesJoinToTheRecord(t *testing.T) {
	for name, text := range map[string]string{
		"short lines":     strings.Repeat("a line\r\n\n", 2000),
		"one long line":   strings.Repeat("0123456789", 2000),
		"wide characters": "x" + strings.Repeat("😀é", 4000),
		"at the break":    strings.Repeat(strings.Repeat("x", 800)+"\n", 20),
	} {
		t.Run(name, func(t *testing.T) {
			l := newLog(t)
			l.resultCap = 2048
			var joined strings.Builder
			for _, page := range l.pages(input{"id": l.say(text)}) {
				_, body, _ := strings.Cut(page, "\n")
				joined.WriteString(body)
			}
			if joined.String() != text {
				t.Errorf("the pages hold %d bytes of %d", joined.Len(), len(text))
			}
		})
	}
}

func TestReadingARecord(t *testing.T) {
	l := newLog(t)
	words, empty := l.say("one\ntwo\nthree\nfour"), l.add(message.Assistant, message.Block{Type: message.ThinkingBlock, Text: "private"})
	call, result := l.exchange("Write", `{"n":[1],"content":"a \"b\"\nc"}`, message.Text("written"))
	for _, c := range []struct {
		in   input
		want string
	}{
		{input{"id": words, "offset": 2, "limit": 2}, "the user]\ntwo\nthree\n\n[Lines 2-3 of 4. For more, give offset 4.]"},
		{input{"id": " " + strings.ToUpper(words) + "\n", "offset": 4, "limit": math.MaxInt}, "the user]\nfour"},
		{input{"id": call}, "you]\nCall of Write\ncontent: a \"b\"\nc\nn: [1]"},
		{input{"id": result}, "result of Write]\nwritten"},
		{input{"id": empty}, "you]\n(no text)"},
	} {
		if got := l.recall(c.in); !strings.HasSuffix(got, c.want) {
			t.Errorf("%v gave %q, want %q", c.in, got, c.want)
		}
	}
}

func TestAnImageComesWithTheFirstPage(t *testing.T) {
	l := newLog(t)
	_, id := l.exchange("Read", `{}`, message.Text("a picture"), message.Image("image/png", []byte("data")))
	for offset, blocks := range map[int]int{1: 2, 2: 1} {
		if result, err := l.run(t.Context(), input{"id": id, "offset": offset}); err != nil || len(result.Content) != blocks {
			t.Errorf("offset %d gave %+v, %v", offset, result.Content, err)
		}
	}
}

func TestWhatASearchFinds(t *testing.T) {
	l := newLog(t)
	scattered, phrase := l.say("the port\nof the Database"), l.say("The DATABASE PORT is 5433. Ünï.")
	call, result := l.exchange("Bash", `{"command":"echo \"a.*b\""}`, message.Text("first\nsecond"))
	l.exchange("Recall", `{"query":"database port"}`, message.Text("database port"))
	l.add(message.System, message.Text("database port"))
	for query, want := range map[string]string{
		" Database Port ": phrase,
		"port database":   scattered + phrase,
		"port absent":     "",
		"üNÏ":             phrase,
		`"a.*b"`:          call,
		"d.*e":            "",
		"first\nsecond":   result,
	} {
		if got := l.recall(input{"query": query}); hitIDs(got) != want || want == "" && !strings.Contains(got, "No record") {
			t.Errorf("%q found %q, want the ids %q", query, got, want)
		}
	}
}

func TestAHitShowsItsNeighbours(t *testing.T) {
	l := newLog(t)
	id := l.say("1\n2\n3\nneedle\n5\n6\n7")
	if got, want := l.recall(input{"query": "needle"}), "[id "+id+", the user] 7 lines\n2\t2\n3\t3\n4\tneedle\n5\t5\n6\t6\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHitInALongLineIsShown(t *testing.T) {
	for _, resultCap := range []int{2048, tool.DefaultResultCap} {
		for _, before := range []int{0, 10_100, 19_997, 39_990} { // the third lies across a break
			l := newLog(t)
			l.resultCap = resultCap
			l.say(strings.Repeat("x", before) + "NEEDLE" + strings.Repeat("x", 40_000-before))
			got := l.recall(input{"query": "needle"})
			if joined := regexp.MustCompile(`\n\d+\t`).ReplaceAllString(got, ""); !strings.Contains(joined, "NEEDLE") {
				t.Errorf("with a cap of %d, the match at %d is not in %.200q", resultCap, before, got)
			}
		}
	}
}

func TestHitsArePaged(t *testing.T) {
	l, all := newLog(t), ""
	for i := range 120 {
		all += l.say("needle " + strings.Repeat("x", i%7*50))
	}
	for limit, want := range map[int]int{0: 12, 7: 18, 1000: 3} {
		pages := l.pages(input{"query": "needle", "limit": limit})
		if hitIDs(strings.Join(pages, "\n")) != all || len(pages) != want {
			t.Errorf("a limit of %d gave %d pages, or not each hit once and in order", limit, len(pages))
		}
	}
	l.resultCap = 2048
	if hitIDs(strings.Join(l.pages(input{"query": "needle", "limit": 50}), "\n")) != all {
		t.Error("pages that the cap ends do not have each hit once and in order")
	}
	if got := l.recall(input{"query": "needle", "offset": 121}); !strings.Contains(got, "only 120 hits") {
		t.Errorf("past the end: %q", got)
	}
}

func TestBadInputIsExplained(t *testing.T) {
	l := newLog(t)
	id := l.say("one\ntwo")
	for _, c := range []struct {
		in   input
		want string
	}{
		{input{}, "Give a query"},
		{input{"id": " ", "query": "\n"}, "Give a query"},
		{input{"id": strings.Repeat("z", 100_000)}, "No record has the id"},
		{input{"id": l.add(message.System)}, "No record has the id"},
		{input{"id": id, "offset": 3}, "only 2 lines"},
		{input{"id": 7}, "does not fit the schema"},
	} {
		if _, err := l.run(t.Context(), c.in); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 300 {
			t.Errorf("%.80v gave %.400v, want %q", c.in, err, c.want)
		}
	}
}

func TestAFailedReadingIsNoMiss(t *testing.T) {
	l := newLog(t)
	l.say("text")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, in := range []input{{"query": "absent"}, {"id": "absent"}} {
		l.err = nil
		if _, err := l.run(ended, in); !errors.Is(err, context.Canceled) {
			t.Errorf("interrupted, %v gave %v", in, err)
		}
		l.err = errors.New("bad disk")
		if _, err := l.run(t.Context(), in); !errors.Is(err, l.err) {
			t.Errorf("on a bad disk, %v gave %v", in, err)
		}
	}
}
