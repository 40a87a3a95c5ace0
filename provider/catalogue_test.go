package provider_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/provider"
)

func TestAModelIsKnownUnderAnyName(t *testing.T) {
	for id, names := range map[string]string{
		"claude-opus-4-8": `us.anthropic.claude-opus-4-8 anthropic/claude-opus-4.8 Claude_Opus_4_8 claude-4.8-opus opus-4.8 claude-opus-4-8@default
			claude-opus-48 claude-opus-4-8-prod arn:aws:bedrock:us-east-1:123456789012:inference-profile/global.anthropic.claude-opus-4-8-v1`,
		"claude-sonnet-4-6":  "bedrock-claude-sonnet-4-6 vertex_ai/claude-sonnet-4-6 databricks-claude-sonnet-4-6 team-sonnet-4-6",
		"claude-sonnet-4-5":  "eu.anthropic.claude-sonnet-4-5-20250929-v1:0 claude-sonnet-4-5@20250929",
		"claude-opus-5":      "anthropic.claude-opus-5-v1:0 claude-opus-5@20260801",
		"gpt-6-luna":         "openai/gpt-6-luna azure-gpt-6-luna GPT6-Luna gpt-6-luna-eu openai.gpt-6-luna-2026-10-01",
		"gpt-5.4-mini":       "openai/gpt-5.4-mini gpt-5-4-mini gpt-54-mini",
		"gpt-4o-mini":        "openai/gpt-4o-mini",
		"o3":                 "openai/o3",
		"gemini-3.5-flash":   "google/gemini-3.5-flash models/gemini-3.5-flash gemini/gemini-3.5-flash",
		"deepseek-v4-pro":    "deepseek/deepseek-v4-pro deepseek-ai/DeepSeek-V4-Pro",
		"gemini-pro-latest":  "gemini/gemini-pro-latest",
		"claude-mythos-5-2":  "anthropic.claude-mythos-5-2",
		"gpt-5.1-codex-mini": "azure/gpt-5.1-codex-mini",
	} {
		want := provider.Lookup(id)
		if want.Price == nil || want.Provider == "" {
			t.Errorf("the catalogue lacks %s", id)
		}
		want.Provider = ""
		for name := range strings.FieldsSeq(names) {
			want.ID = name
			if got := provider.Lookup(name); !reflect.DeepEqual(got, want) {
				t.Errorf("Lookup(%q) = %+v, want %s", name, got, id)
			}
		}
	}
}

func TestEveryModelIsItselfBehindAPrefixAndADate(t *testing.T) {
	for _, model := range provider.Catalogue() {
		if model.Price == nil || model.Window < model.MaxOutput || model.MaxOutput < 8000 {
			t.Errorf("%+v is not plausible", model)
		}
		for name, vendor := range map[string]string{"gateway/" + model.ID: "", model.ID + "-20270101": model.Provider, model.ID + "-2027-01-01": model.Provider} {
			if got := provider.Lookup(name); got.Price != model.Price || got.Provider != vendor {
				t.Errorf("Lookup(%q) = %+v", name, got)
			}
		}
	}
}

func TestAnUnknownModelTakesAfterItsRelativesButHasNoPrice(t *testing.T) {
	for _, c := range []struct {
		names    string
		family   provider.Family
		thinking string
		highest  provider.Effort
	}{
		{"claude-opus-7 claude-opus-5-9 anthropic.claude-sonnet-6-v1:0 claude-opus-5-6-fast", provider.Claude, "adaptive", "max"},
		{"claude-haiku-6", provider.Claude, "adaptive disabled", "max"},
		{"claude claude-sonnet claude-saga-6 team-claude-next anthropic/opus", provider.Claude, "adaptive enabled", "max"},
		{"claude-opus-4-1-20250805 claude-sonnet-4-20250514 claude-3-7-sonnet-latest", provider.Claude, "disabled enabled", ""},
		{"claude-3-5-haiku-20241022", provider.Claude, "", ""},
		{"gpt-7 gpt-6.4-sol azure/gpt-7-luna gpt-6.2-sol-fast", provider.GPT, "", "max"},
		{"gpt-5.5-mini", provider.GPT, "", "xhigh"},
		{"gpt-4.5-preview gpt-35-turbo", provider.GPT, "", ""},
		{"gemini-5-xenon", provider.Gemini, "", "high"},
		{"deepseek-v5-pro", provider.DeepSeek, "", "max"},
		{"gpt-oss:20b openai/gpt-oss-120b openai.gpt-oss-120b-1:0", "", "", "high"},
		{"gpt2 gpt-j gpt4all gpt-image-2 marco-o1 opus-mt-en-de team/default", "", "", ""},
		{"deepseek-r1:8b Qwen3.5-27B-Claude-4.6-Opus-Reasoning-Distilled", "", "", ""},
	} {
		for name := range strings.FieldsSeq(c.names) {
			m := provider.Lookup(name)
			if m.Price != nil || m.Provider != "" || m.Family != c.family || strings.Join(m.Thinking, " ") != c.thinking || m.NearestEffort(provider.EffortMax) != c.highest {
				t.Errorf("Lookup(%q) = %+v", name, m)
			}
		}
	}
}

func TestARetiredModelIsKnownButNotListed(t *testing.T) {
	const id = "claude-sonnet-4-5"
	listed := slices.ContainsFunc(provider.Catalogue(), func(m provider.Model) bool { return m.ID == id })
	if listed || provider.Lookup(id).Price == nil {
		t.Errorf("%s: listed is %v, and Lookup gives %+v", id, listed, provider.Lookup(id))
	}
}

func FuzzLookup(f *testing.F) {
	for _, name := range []string{"claude-4.6-opus", "gpt", "o3", "opus[1m]", "deepseek/deepseek", "gemini-v", "oss-gpt"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		m := provider.Lookup("x/" + name + "/x")
		if m.ID != "x/"+name+"/x" || m.Provider != "" || m.Window <= 0 || m.MaxOutput <= 0 {
			t.Errorf("Lookup gave %+v", m)
		}
		provider.Lookup(name)
	})
}
