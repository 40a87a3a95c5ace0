package e2e_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

// A network stands in for every host. Those that are up pass requests for replies
// to one scripted server, and serve pages.
type network struct {
	server *modeltest.Server
	up     []string
	pages  map[string]string // by host and path

	mu   sync.Mutex
	seen []string // the host and credential of each request for a reply
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	if !slices.Contains(n.up, r.URL.Host) {
		return nil, errors.New("connection refused")
	}
	if page, ok := n.pages[r.URL.Host+r.URL.Path]; ok || r.Method == http.MethodGet || strings.HasPrefix(r.URL.Path, "/api/show") {
		status := map[bool]int{true: http.StatusOK, false: http.StatusNotFound}[ok]
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(page))}, nil
	}
	n.mu.Lock()
	n.seen = append(n.seen, strings.TrimSpace(r.URL.Host+" "+r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Header.Get("X-Team")))
	n.mu.Unlock()
	r = r.Clone(r.Context())
	target, _ := url.Parse(n.server.URL)
	r.URL.Scheme, r.URL.Host = target.Scheme, target.Host
	r.URL.Path = strings.TrimPrefix(r.URL.Path, "/api") // OpenRouter's
	r.Header.Del("X-Api-Key")
	r.Header.Set("Authorization", "Bearer "+modeltest.Key)
	return n.server.Client().Transport.RoundTrip(r)
}

// openOn starts a session whose providers come from its environment and settings.
func (p *project) openOn(n *network, script ...modeltest.Step) (*chat, error) {
	service := p.service
	service.Script = script
	n.server = modeltest.InMemory(service)
	p.t.Cleanup(func() { _ = n.server.Close() })
	p.Client = &http.Client{Transport: n}
	session, err := skiff.New(p.Options)
	if err != nil {
		return nil, err
	}
	c := &chat{Session: session, t: p.t, server: n.server}
	p.t.Cleanup(c.close)
	return c, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	anthropicHost = "api.anthropic.com"
	openaiHost    = "api.openai.com"
	llamaHost     = "127.0.0.1:8080"
	ownProvider   = `"providers": {"own": {"url": "https://own.test/v1", "keyVariable": "OWN_KEY", "headers": {"X-Team": "+${TEAM}"},
		"models": {"big": {"window": 50000, "price": {"input": 1000000, "output": 0}}}}}`
)

func withLlama(window int) *network {
	return &network{up: []string{llamaHost}, pages: map[string]string{
		llamaHost + "/v1/models": fmt.Sprintf(`{"data": [{"id": "tiny", "meta": {"n_ctx": %d, "n_ctx_train": 999999}}]}`, window),
	}}
}

func TestWhichModelIsChosen(t *testing.T) {
	cases := []struct{ model, env, want string }{
		{"", "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", "claude-sonnet-5-6"},
		{"", "OPENAI_API_KEY=o", "openai/gpt-6.2-sol"},
		{"", "SKIFF_DISABLE_LOCAL_DISCOVERY=", "llamacpp/tiny"},
		{"", "", "error: no model is set up"},
		{"", "CLAUDE_CODE_USE_BEDROCK=1", "bedrock/claude-sonnet-5-6"},
		{"bedrock/us.anthropic.claude-opus-5-6-v1:0", "", "bedrock/us.anthropic.claude-opus-5-6-v1:0 $4"},
		{"opus", "CLAUDE_CODE_USE_VERTEX=1", "error: this program was built without vertex"},
		{"gpt-6-luna", "OPENAI_API_KEY=o", "openai/gpt-6-luna $0.1"},
		{"OpenAI/haiku", "OPENAI_API_KEY=o", "openai/gpt-6-luna"},
		{"openrouter/openai/gpt-6-luna", "OPENROUTER_API_KEY=r", "openrouter/openai/gpt-6-luna unknown"},
		{"ollama/qwen:7b", "", "ollama/qwen:7b $0"},
		{"vendor/model", "ANTHROPIC_API_KEY=a ANTHROPIC_BASE_URL=https://gateway.test", "vendor/model unknown"},
		{"vendor/model", "ANTHROPIC_API_KEY=a", `error: unknown provider "vendor"`},
		{"deepseek/chat", "ANTHROPIC_API_KEY=a", "DEEPSEEK_API_KEY"},
		{"ollama/", "", "error: name a model"},
		{"own/big", "", "OWN_KEY"},
		{"", "DEEPSEEK_API_KEY=d", "--model deepseek/ID"},
	}
	for _, c := range cases {
		p := newProject(t)
		p.Model, p.Settings = c.model, "{"+ownProvider+"}"
		p.Providers = map[string]func([]string) (provider.Provider, error){"bedrock": func([]string) (provider.Provider, error) { return unused{}, nil }}
		p.setenv(strings.Fields(c.env)...)
		session, err := p.openOn(withLlama(50_000))
		got := fmt.Sprint("error: ", err)
		if err == nil {
			model := session.Status().Model
			if got = model.Name() + " unknown"; model.Price != nil {
				got = fmt.Sprint(model.Name(), " $", model.Price.Input)
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q with %q gave %q, want %q", c.model, c.env, got, c.want)
		}
	}
}

func TestAConversationCrossesProviders(t *testing.T) {
	inBubble(t, "by choice and by fallback", func(t *testing.T, p *project) {
		p.setenv("ANTHROPIC_API_KEY=KEY-A", "OPENAI_API_KEY=KEY-O", "OWN_KEY=KEY-W", "TEAM=blue")
		p.Settings, p.FallbackModels = "{"+ownProvider+"}", []string{"own/big"}
		p.DisallowedTools = []string{"apply_patch"} // A change of tools would write a new prefix.
		p.write("a.png", smallPNG())
		round := func(thought string) modeltest.Reply {
			odd := call("Echo", input{"text": "SAID " + thought})
			odd.CallID = "fn.ls:0"
			return blocks(modeltest.Think("THOUGHT "+thought), odd, read("a.png"))
		}
		n := &network{up: []string{anthropicHost, openaiHost, "own.test"}}
		c := must(p.openOn(n, round("A"), say("ok"), round("O"), rateLimited("900"), round("W"), say("ok"), say("ok")))
		first := c.ask("go").completed()
		if err := c.SetModel("openai/gpt-6.2-sol"); err != nil {
			t.Fatal(err)
		}
		second := c.ask("go").ended(message.Completed, next, message.ModelFallback, next)
		_ = c.SetModel("sonnet")
		third := c.ask("go").completed().last()

		wantText(t, second.last().Text(), "SAID A", "SAID O", "SAID W", "THOUGHT W")
		wantNoText(t, string(second.last().Body), "THOUGHT A", "THOUGHT O")
		wantText(t, third.Text(), "SAID W", "THOUGHT A")
		if wantNoText(t, third.Text(), "THOUGHT O", "THOUGHT W"); !extends(third, first.last()) {
			t.Error("going back lost the first provider's cache")
		}
		want := []string{anthropicHost + " Bearer KEY-A", openaiHost + " Bearer KEY-O", "own.test Bearer KEY-W+blue", anthropicHost + " Bearer KEY-A"}
		if got := slices.Compact(n.seen); !slices.Equal(got, want) {
			t.Errorf("the credentials went %q", got)
		}
		if own := second.Totals.Models[2]; own.Cost.USD < 1000 {
			t.Errorf("the price in the settings gave %+v", own)
		}
	})
}

func TestSideRequestsStayWithTheProvider(t *testing.T) {
	for model, want := range map[string]string{"openai/gpt-6-astra": "gpt-6-luna", "llamacpp/tiny": "tiny", "opus": "my-small"} {
		p := newGuardedProject(t)
		p.setenv("ANTHROPIC_API_KEY=a", "OPENAI_API_KEY=o", "ANTHROPIC_SMALL_FAST_MODEL=my-small")
		p.Model, p.Mode = model, message.ModeAuto
		n := &network{up: []string{anthropicHost, openaiHost, llamaHost}}
		u := must(p.openOn(n, blocks(bash("touch a")), say("ok"))).ask("go").completed()
		if u.sides[0].Model != want || len(slices.Compact(n.seen)) != 1 {
			t.Errorf("beside %s the judge was %s, at %v", model, u.sides[0].Model, n.seen)
		}
	}
}

func TestASmallWindowCarriesALongJob(t *testing.T) {
	for name, told := range map[string]int{"told by the server": 16_000, "learnt from an overflow": 0} {
		inBubble(t, name, func(t *testing.T, p *project) {
			p.Model, p.service.Window = "llamacpp/tiny", 16_000
			p.Tools = append(p.Tools, dump())
			c := must(p.openOn(withLlama(told), append(job(60, 100, 1500), say("ok"))...))
			u := c.ask("go").completed()
			if tools := strings.Join(u.last().ToolNames(), " "); tools != "Bash Read Edit Write Grep Recall Echo Dump" || len(u.last().System[0]) > 800 {
				t.Errorf("the tools are %s, and the prompt %q", tools, u.last().System)
			}
			if (u.overflows() == 0) != (told > 0) || u.overflows() > 1 || u.Cost != (message.Cost{}) {
				t.Errorf("%d overflows, at a cost of %v", u.overflows(), u.Cost)
			}
			_ = c.SetModel("llamacpp/other[1m]")
			wantText(t, strings.Join(c.Status().Tools, " "), "TodoWrite")
		})
	}
}

func TestAServerThatCutsThePromptIsNoticed(t *testing.T) {
	p := newProject(t)
	p.Model = "ollama/tiny"
	cut := say("ok")
	cut.Usage = &message.Usage{Input: 4096, Output: 1}
	c := must(p.openOn(&network{up: []string{"127.0.0.1:11434"}}, say("ok"), cut))
	wantNoText(t, c.ask(filler(3000)).warnings(), "kept only")
	wantText(t, c.ask(filler(4000)).warnings(), "kept only 4096 tokens of a prompt of about 9", "OLLAMA_CONTEXT_LENGTH")
}

func TestEntriesOfTheProvidersSetting(t *testing.T) {
	cases := []struct{ name, entry, want string }{
		{"openai", `{"keyVariable": "OWN_KEY", "headers": {"X-Team": "+blue"}}`, openaiHost + " Bearer KEY-W+blue"},
		{"openai", `{"url": "https://own.test/v1"}`, "own.test"},
		{"own", `{"url": "https://own.test/v1/", "protocol": "anthropic", "keyVariable": "OWN_KEY"}`, "own.test KEY-W"},
		{"anthropic", `{"url": "https://own.test"}`, "error"},
	}
	for _, c := range cases {
		p := newProject(t)
		p.setenv("ANTHROPIC_API_KEY=KEY-A", "OPENAI_API_KEY=KEY-O", "OWN_KEY=KEY-W")
		p.Model, p.Settings = c.name+"/big", fmt.Sprintf(`{"providers": {%q: %s}}`, c.name, c.entry)
		n, got := &network{up: []string{anthropicHost, openaiHost, "own.test"}}, "error"
		if session, err := p.openOn(n, say("ok")); err == nil {
			session.ask("go").completed()
			got = n.seen[0]
		}
		if got != c.want {
			t.Errorf("%s as %s: %q, want %q", c.name, c.entry, got, c.want)
		}
	}
}

func TestCommandsDoNotGetAKeyThatIsInAHeader(t *testing.T) {
	p := newProject(t)
	p.setenv("AZURE=SECRET", "TEAM=blue")
	p.Settings = `{"providers": {"own": {"url": "https://own.test/v1", "headers": {"Api-Key": "${AZURE}", "X-Team": "$TEAM"}}}}`
	wantText(t, p.run("go", blocks(bash(`echo "[$AZURE $TEAM]"`)), say("ok")).results()[0].Content.Text(), "[ blue]")
}

func TestAnotherServersModelHasNoneOfOpenAIsBesideIt(t *testing.T) {
	p := newGuardedProject(t)
	p.setenv("OPENAI_API_KEY=o", "OPENAI_BASE_URL=https://own.test/v1")
	p.Model, p.Mode = "openai/qwen", message.ModeAuto
	u := must(p.openOn(&network{up: []string{"own.test"}}, blocks(bash("touch a")), say("ok"))).ask("go").completed()
	wantText(t, u.sides[0].Model, "qwen")
}

func TestOpenRoutersPricesCount(t *testing.T) {
	for _, budget := range []float64{0, 1e6} {
		p := newProject(t)
		p.setenv("OPENROUTER_API_KEY=r")
		p.Model, p.MaxBudgetUSD = "openrouter/v/m", budget
		n := &network{up: []string{"openrouter.ai"}, pages: map[string]string{
			"openrouter.ai/api/v1/models": `{"data": [{"id": "v/m", "context_length": 64000, "pricing": {"prompt": "0.01", "completion": "0"}}]}`,
		}}
		c := must(p.openOn(n, say("ok")))
		if u := c.ask("go").completed(); u.Cost.Unknown || u.Cost.USD < 1 || c.Status().Model.Window != 64_000 {
			t.Errorf("with a budget of %v, %+v cost %+v", budget, c.Status().Model, u.Cost)
		}
	}
}

func TestATinyWindowIsNamedHoweverItIsLearnt(t *testing.T) {
	p := newProject(t)
	p.setenv("SKIFF_DISABLE_LOCAL_DISCOVERY=")
	wantText(t, must(p.openOn(withLlama(8192), say("ok"))).ask("go").warnings(), "only 8192 tokens", "--ctx-size")

	p.Model = "ollama/tiny"
	n := &network{up: []string{"127.0.0.1:11434"}}
	c := must(p.openOn(n, forever(say("ok"))))
	for range 3 {
		wantNoText(t, c.ask("go").warnings(), "only")
	}
	n.pages = map[string]string{"127.0.0.1:11434/api/ps": `{"models": [{"name": "tiny", "context_length": 8192}]}`}
	wantText(t, c.ask("go").warnings(), "only 8192 tokens", "OLLAMA_CONTEXT_LENGTH")
}

func TestModelsListsWhatCanBeUsedNow(t *testing.T) {
	p := newProject(t)
	p.setenv("SKIFF_DISABLE_LOCAL_DISCOVERY=", "OPENAI_API_KEY=o", "OWN_KEY=w", "DEEPSEEK_API_KEY=d")
	p.Settings, p.Client = "{"+ownProvider+"}", &http.Client{Transport: withLlama(8192)}
	models, warnings, err := skiff.Models(t.Context(), p.Options)
	var listed strings.Builder
	for _, model := range models {
		fmt.Fprintln(&listed, model.Name(), model.Window)
	}
	wantText(t, listed.String(), "openai/gpt-6-luna 922000", "llamacpp/tiny 8192", "own/big 50000")
	if wantNoText(t, listed.String(), "claude", "ollama"); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "deepseek") {
		t.Errorf("warnings %q, %v", warnings, err)
	}
}
