package cost_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const sonnet, opus, haiku = "claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"

func TestPrice(t *testing.T) {
	million := message.Usage{Output: 1e6}
	for _, c := range []struct {
		name, requested string
		reply           message.Reply
		want            string
	}{
		{"every kind of token", sonnet, message.Reply{Usage: message.Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 3e6, CacheWriteHour: 1e6}}, "$21.1000"},
		{"short prompt", haiku, message.Reply{Usage: message.Usage{Input: 100_000}}, "$0.0100"},
		{"long prompt", haiku, message.Reply{Usage: message.Usage{Input: 200_000}}, "$0.1000"},
		{"another model answers", sonnet, message.Reply{Model: opus, Usage: million}, "$20.0000"},
		{"a gateway's own name", sonnet, message.Reply{Model: "team/default", Usage: million}, "$10.0000"},
		{"a cloud's name for another model", sonnet, message.Reply{Model: "us.anthropic." + opus, Usage: million}, "$20.0000"},
		{"a stated cost", "local", message.Reply{Usage: million, Charge: new(0.25)}, "$0.2500"},
		{"unknown model", "local", message.Reply{Model: "local", Usage: million}, "unknown"},
		{"no tokens", "local", message.Reply{}, "$0.0000"},
		{"passes replace the usage", sonnet, message.Reply{Usage: million, Passes: []message.Pass{{Usage: million}, {Model: opus, Usage: million}}}, "$30.0000"},
		{"unknown pass", sonnet, message.Reply{Passes: []message.Pass{{Usage: million}, {Model: "other", Usage: million}}}, "unknown (at least $10.0000)"},
	} {
		if cost.Price(&c.reply, provider.Lookup(c.requested)); c.reply.Cost.String() != c.want {
			t.Errorf("%s: got %v, want %s", c.name, c.reply.Cost, c.want)
		}
	}
}

func TestTheUsersPriceCoversASnapshotOfTheModel(t *testing.T) {
	model := provider.Lookup(sonnet)
	model.Price = &provider.Price{Output: 3}
	reply := message.Reply{Model: sonnet + "-20261001", Usage: message.Usage{Output: 1e6}}
	if cost.Price(&reply, model); reply.Cost.USD != 3 {
		t.Errorf("got %v, want $3", reply.Cost)
	}
}

func TestTheUsersPriceForAnAliasCoversWhateverAnswers(t *testing.T) {
	model := provider.Model{Provider: "anthropic", ID: "team", Price: &provider.Price{Output: 3}}
	reply := message.Reply{Model: opus, Usage: message.Usage{Output: 1e6}}
	cost.Price(&reply, model)
	if reply.Cost.USD != 3 {
		t.Errorf("got %v, want $3", reply.Cost)
	}
}

func TestOnACloudTheModelThatAnswersIsBilled(t *testing.T) {
	for name, requested := range map[string]provider.Model{
		"an ARN":                       {Provider: "bedrock", ID: "arn:aws:bedrock:us-east-1:1:application-inference-profile/team"},
		"a deployment pinned as haiku": {Provider: "foundry", ID: "quick", Price: provider.Lookup(haiku).Price},
	} {
		reply := message.Reply{Model: opus, Usage: message.Usage{Output: 1e6}}
		cost.Price(&reply, requested)
		if got := reply.Cost.String(); got != "$20.0000" {
			t.Errorf("%s: got %s, want $20.0000", name, got)
		}
	}
}

func TestLedger(t *testing.T) {
	million := message.Usage{Output: 1e6}
	var ledger cost.Ledger
	add := func(reply message.Reply) {
		cost.Price(&reply, provider.Lookup(sonnet))
		ledger.Add(message.Message{Reply: &reply})
	}
	add(message.Reply{Model: sonnet, Usage: million, Duration: time.Second})
	early := ledger.Totals()
	add(message.Reply{
		Model: sonnet, Usage: million, Duration: 2 * time.Second, Stop: message.StopEndTurn,
		Passes: []message.Pass{{Model: "other", Usage: million}, {Usage: million}},
	})
	ledger.Add(message.Message{Effects: &message.Effects{Duration: time.Minute, File: &message.FileEffect{LinesAdded: 3, LinesRemoved: 1}}})

	want := message.Totals{
		Cost: message.Cost{USD: 20, Unknown: true},
		Models: []message.ModelTotals{
			{Model: sonnet, Usage: message.Usage{Output: 2e6}, Cost: message.Cost{USD: 20}},
			{Model: "other", Usage: million, Cost: message.Cost{Unknown: true}},
		},
		APITime: 3 * time.Second, APITimeNoRetries: 2 * time.Second, ToolTime: time.Minute, LinesAdded: 3, LinesRemoved: 1,
	}
	if diff := cmp.Diff(want, ledger.Totals()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	if usage, _ := ledger.Totals().Since(message.Totals{}); usage.Output != 3e6 || early.Models[0].Usage != million {
		t.Errorf("usage is %+v, and earlier totals became %+v", usage, early)
	}
}
