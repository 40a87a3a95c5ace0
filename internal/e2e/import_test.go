package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

const (
	claudeID = "11111111-1111-4111-8111-111111111111"
	wentOn   = `{"type":"user","uuid":"u9","parentUuid":"a8","message":{"content":"LATER-PROMPT"}}
{"type":"assistant","uuid":"a9","parentUuid":"u9","message":{"id":"m9","content":"LATER-REPLY"}}
`
)

// withOriginal returns a project that is about to resume a conversation of Claude
// Code's, and that conversation's file and text.
func withOriginal(t *testing.T) (p *project, path, text string) {
	p = newProject(t)
	p.Resume = claudeID
	text = strings.ReplaceAll(string(must(os.ReadFile("testdata/claude-code.jsonl"))), "DIR", p.Dir)
	folder := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(p.Dir, "-")
	return p, p.write(filepath.Join(p.home, ".claude/projects", folder, claudeID+".jsonl"), text), text
}

func TestAConversationOfClaudeCodesGoesOnInACopy(t *testing.T) {
	p, path, text := withOriginal(t)
	p.Resume = "login BUG"
	c := p.open(use("Recall", input{"query": "HIDDEN"}), say("ok"))
	status := c.Status()
	todos := []message.Todo{{Content: "Mend", Status: message.TodoPending}, {Content: "Ship", Status: message.TodoInProgress}}
	if status.ID != claudeID || status.Name != "Login bug" || status.Totals.Models != nil || !slices.Equal(status.Todos, todos) {
		t.Errorf("status %+v", status)
	}
	u := c.ask("NEXT").completed()
	sent := u.requests[0].Text()
	if !regexp.MustCompile(`(?s)THE-SUMMARY.*KEPT-REPLY.*/look twice.*EXPANSION.*RESULT-2.*RESULT-3.*MEANWHILE.*LAST-REPLY.*NEXT`).MatchString(sent) {
		t.Errorf("the request is %s", sent)
	}
	wantNoText(t, sent, "FIRST", "HIDDEN", "REWOUND", "OLD-THOUGHT", "THEIR-", "SIDECHAIN", "BOOKKEEPING", "command-name")
	if calls := u.requests[0].Messages[3].Content.Calls(); len(calls) != 2 {
		t.Errorf("the parallel calls are %v", calls)
	}
	wantText(t, u.results()[0].Content.Text(), "HIDDEN-RESULT")
	c.close()

	if again := p.run("AGAIN", say("ok")).completed(); !extends(again.last(), u.last()) || again.warnings() != "" {
		t.Errorf("a second resume did not go on with the copy, or warned: %s", again.warnings())
	}
	if string(must(os.ReadFile(path))) != text || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
		t.Error("the original or its folder changed")
	}
}

func TestACopyCanBeRewoundAndCompacted(t *testing.T) {
	p, _, _ := withOriginal(t)
	p.write("a", "MINE")
	c := p.open(say("ok"), say("ok"), say("ok"))
	c.ask("/compact").completed()
	turns := must(c.Turns(t.Context()))
	if len(turns) != 2 || turns[1].Input.Content.Text() != "/look twice" {
		t.Fatalf("turns %+v", turns)
	}
	must(c.Rewind(t.Context(), skiff.Rewind{Turn: turns[1].ID, Conversation: true}))
	sent := c.ask("OTHERWISE").completed().last().Text()
	wantText(t, sent, "THE-SUMMARY", "KEPT-REPLY")
	wantNoText(t, sent, "EXPANSION")

	if _, err := c.Rewind(t.Context(), skiff.Rewind{Turn: turns[0].ID, Files: true}); p.read("a") != "MINE" {
		t.Errorf("a turn with no checkpoint changed files: %v", err)
	}
	must(c.Rewind(t.Context(), skiff.Rewind{Turn: turns[0].ID, Conversation: true}))
	wantNoText(t, c.ask("ANEW").completed().last().Text(), "FIRST", "THE-SUMMARY")
}

func TestImportedCompactionsAndDamage(t *testing.T) {
	for _, c := range []struct{ name, old, new, want, unwanted, warning string }{
		{"nothing kept", `["a2"]`, `[]`, "THE-SUMMARY", "KEPT-REPLY", ""},
		{"a message kept", `["a2"]`, `["gone","t1","a1"]`, "THE-SUMMARY MENTIONED HIDDEN-RESULT", "FIRST", ""},
		{"the start kept", `["a2"]`, `["u1"]`, "FIRST THE-SUMMARY", "REWOUND", ""},
		{"a torn row", `"uuid":"e1",`, `"uuid`, "THE-SUMMARY /look RESULT-2", "EXPANSION", "1 unreadable"},
		{"a lost summary", `"uuid":"s1",`, `"uuid`, "FIRST MENTIONED LAST-REPLY", "THE-SUMMARY", "1 unreadable"},
		{"a lost result", `"tool_use_id":"c3"`, `"tool_use_id":3`, "RESULT-2 LAST-REPLY", "RESULT-3", "1 unreadable"},
		{"a loop", `"parentUuid":null,"cwd"`, `"parentUuid":"a7","cwd"`, "LAST-REPLY", "FIRST", ""},
		{"CRLF", "}\n", "}\r\n", "THE-SUMMARY LAST-REPLY", "FIRST", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, path, text := withOriginal(t)
			p.write(path, strings.ReplaceAll(text, c.old, c.new))
			u := p.run("NEXT", say("ok")).completed()
			wantText(t, u.last().Text(), strings.Fields(c.want)...)
			wantNoText(t, u.last().Text(), c.unwanted)
			wantText(t, u.warnings(), c.warning)
		})
	}

	p, path, _ := withOriginal(t)
	p.write(path, "no JSON\n")
	p.Provider = unused{}
	if _, err := skiff.New(p.Options); err == nil || !strings.Contains(err.Error(), "no message") {
		t.Errorf("an unreadable file gave %v", err)
	}
}

func TestWhenTheOriginalHasGoneOn(t *testing.T) {
	t.Run("a copy that was only looked at follows", func(t *testing.T) {
		p, path, text := withOriginal(t)
		p.open().close()
		p.write(path, text+wentOn)
		if sent := p.run("NEXT", say("ok")).last().Text(); strings.Count(sent, "LATER-REPLY") != 1 || strings.Count(sent, "LAST-REPLY") != 1 {
			t.Errorf("the request is %s", sent)
		}
	})
	t.Run("a copy that was used stays", func(t *testing.T) {
		p, path, text := withOriginal(t)
		p.run("MINE", say("ok"))
		p.write(path, text+wentOn)
		u := p.run("NEXT", say("ok"))
		wantText(t, u.last().Text()+u.warnings(), "MINE", "gone on in Claude Code", path)
		wantNoText(t, u.last().Text(), "LATER")

		p.Resume = path
		u = p.run("NEXT", say("ok"))
		wantText(t, u.last().Text(), "LATER-REPLY")
		wantNoText(t, u.last().Text(), "MINE")
		p.Resume = claudeID
		wantText(t, p.run("NEXT", say("ok")).last().Text(), "MINE")
	})
	t.Run("a copy that is open is left alone", func(t *testing.T) {
		p, _, _ := withOriginal(t)
		p.open()
		p.Provider = unused{}
		if _, err := skiff.New(p.Options); err == nil || !strings.Contains(err.Error(), "has it open") {
			t.Errorf("got %v", err)
		}
	})
}

func TestClaudeCodesConversationsAreListedOnceButNotContinued(t *testing.T) {
	p, _, _ := withOriginal(t)
	p.Resume = ""
	latest := p.Options
	latest.Continue, latest.Provider = true, unused{}
	if _, err := skiff.New(latest); err == nil || !strings.Contains(err.Error(), "no conversation to continue") {
		t.Errorf("--continue gave %v", err)
	}
	c := p.open(say("ok"))
	for _, turns := range []int{0, 3} {
		for _, everywhere := range []bool{false, true} {
			list := c.Conversations(everywhere)
			if len(list) != 1 || list[0].ID != claudeID || list[0].Title != "Login bug" || list[0].From != "Claude Code" || list[0].Turns != turns {
				t.Fatalf("listed %+v", list)
			}
		}
		if err := c.Resume(claudeID); err != nil {
			t.Fatal(err)
		}
		if turns == 0 {
			wantText(t, c.ask("NEXT").completed().last().Text(), "LAST-REPLY")
		}
	}
}

func TestAForkOrAnEphemeralRunMakesNoCopyUnderTheOriginalsID(t *testing.T) {
	for _, fork := range []bool{false, true} {
		p, _, _ := withOriginal(t)
		p.Fork, p.Ephemeral = fork, !fork
		wantText(t, p.run("NEXT", say("ok")).completed().last().Text(), "LAST-REPLY")
		if copies := must(filepath.Glob(filepath.Join(p.home, ".skiff/projects/*", claudeID+"*"))); copies != nil {
			t.Errorf("fork %v left %v", fork, copies)
		}
	}
}

func TestAnOriginalInSkiffsOwnFolderIsOnlyRead(t *testing.T) {
	for _, claudeDir := range []string{".claude", "elsewhere"} {
		p, path, text := withOriginal(t)
		p.setenv("SKIFF_HOME="+filepath.Join(p.home, ".claude"), "CLAUDE_CONFIG_DIR="+filepath.Join(p.home, claudeDir))
		wantText(t, p.run("MINE", say("ok")).completed().last().Text(), "LAST-REPLY")

		later := time.Now().Add(time.Hour)
		if err := os.Chtimes(path, later, later); err != nil {
			t.Fatal(err)
		}
		p.Resume, p.Continue = "", true
		wantText(t, p.run("NEXT", say("ok")).completed().last().Text(), "LAST-REPLY", "MINE")
		if string(must(os.ReadFile(path))) != text {
			t.Error("the original changed")
		}
		if list := must(skiff.Conversations(p.Options, false)); claudeDir == ".claude" && (len(list) != 2 || list[0].ID != claudeID) {
			t.Errorf("listed %+v", list)
		}
	}
}

// gateway is a network whose replies have no request ids.
type gateway struct{ *network }

func (g gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	res, err := g.network.RoundTrip(r)
	if err == nil {
		res.Header.Del("Request-Id")
		res.Header.Del("X-Request-Id")
	}
	return res, err
}

// TestCcusageAgreesOnTokens runs the program that SKIFF_TEST_CCUSAGE names, such as
// node_modules/.bin/ccusage.
func TestCcusageAgreesOnTokens(t *testing.T) {
	program := os.Getenv("SKIFF_TEST_CCUSAGE")
	if program == "" {
		t.Skip("set SKIFF_TEST_CCUSAGE")
	}
	side := modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Text(), "<summary>") {
			return say("<summary>In brief.</summary>")
		}
		return say("A Title")
	})
	twoPasses := say("two")
	twoPasses.Passes = []message.Pass{{Usage: message.Usage{Input: 70, Output: 7}}, {Usage: message.Usage{Input: 90, Output: 9}}}
	for _, model := range []string{"sonnet", "openai/gpt-6.2-sol", "openai-chat/other"} {
		t.Run(model, func(t *testing.T) {
			p, path, text := withOriginal(t)
			p.write(path, strings.ReplaceAll(text, "customTitle", "unread")) // so that a title is asked for
			p.setenv("ANTHROPIC_API_KEY=a", "OPENAI_API_KEY=o")
			p.Model, p.Touches = model, true
			n := &network{up: []string{anthropicHost, openaiHost}}
			n.server = modeltest.InMemory(modeltest.Config{Side: side, Script: []modeltest.Step{
				blocks(delegate("", "JOB")), blocks(bash("echo")), say("VERDICT"), say(filler(2000)), twoPasses, say("forked"),
			}})
			t.Cleanup(func() { _ = n.server.Close() })
			p.Client = &http.Client{Transport: gateway{n}}

			var totals message.Totals // a fork's include the original's
			for _, prompts := range [][]string{{"the first prompt", "TWO", "/compact"}, {"THREE"}} {
				c := &chat{Session: must(skiff.New(p.Options)), t: t, server: n.server}
				for _, prompt := range prompts {
					c.ask(prompt).completed()
				}
				for c.Status().Title == "" {
					time.Sleep(time.Millisecond)
				}
				if err := c.Close(); err != nil {
					t.Fatal(err)
				}
				totals, p.Fork = c.Status().Totals, true
			}

			cmd := exec.CommandContext(t.Context(), program, "daily", "--json", "--offline")
			p.setenv("CLAUDE_CONFIG_DIR=" + filepath.Join(p.home, ".skiff"))
			cmd.Dir, cmd.Env = p.Dir, p.Env
			var report struct {
				Totals struct{ InputTokens, OutputTokens, CacheCreationTokens, CacheReadTokens int }
			}
			if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &report) != nil {
				t.Fatalf("%v: %s", err, out)
			}
			sum := report.Totals
			got := message.Usage{Input: sum.InputTokens, Output: sum.OutputTokens, CacheWrite: sum.CacheCreationTokens, CacheRead: sum.CacheReadTokens}
			if want, _ := totals.Since(message.Totals{}); got != want || want.Output == 0 {
				t.Errorf("ccusage counts %+v, and skiff %+v", got, want)
			}
		})
	}
}
