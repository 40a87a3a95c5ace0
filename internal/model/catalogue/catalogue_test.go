package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/provider"
)

const usual = `"mode": "chat", "supports_function_calling": true, "max_output_tokens": 100, "input_cost_per_token": 1e-6, "output_cost_per_token": 5e-6`

const table = `{
"sample": {"max_input_tokens": "a note, not a number"},
"claude-opus-4-5": {"litellm_provider": "anthropic", "max_input_tokens": 1000, "supports_reasoning": true, "deprecation_date": "2026-01-01", ` + usual + `},
"claude-opus-5-5": {"litellm_provider": "anthropic", "max_input_tokens": 1000, "supports_reasoning": true, "supports_vision": true,
	"supports_adaptive_thinking": true, "supports_output_config": true, "supports_max_reasoning_effort": true,
	"cache_read_input_token_cost": 1e-7, "cache_creation_input_token_cost": 1.25e-6, "cache_creation_input_token_cost_above_1hr": 2e-6,
	"input_cost_per_token_above_100k_tokens": 2e-6, "output_cost_per_token_above_100k_tokens": 7e-6, ` + usual + `},
"claude-opus-5-5-20260101": {"litellm_provider": "anthropic", "max_input_tokens": 1000, ` + usual + `},
"gpt-5.5": {"litellm_provider": "openai", "max_input_tokens": 400000, "supports_reasoning": true, "supports_low_reasoning_effort": false, ` + usual + `},
"gpt-5-audio": {"litellm_provider": "openai", "max_input_tokens": 1000, ` + usual + `},
"azure/gpt-5.4": {"litellm_provider": "azure", "max_input_tokens": 1000, ` + usual + `},
"gemini/gemini-4-neon": {"litellm_provider": "gemini", "max_input_tokens": 1000, ` + usual + `},
"deepseek-flash": {"litellm_provider": "deepseek", "max_input_tokens": 1000, ` + usual + `},
"deepseek/deepseek-flash": {"litellm_provider": "deepseek", "max_input_tokens": 1000, ` + usual + `}
}`

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestConvert(t *testing.T) {
	entries, err := convert([]byte(table), "2026-06-01")
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	same(t, strings.Join(ids, " "), "claude-opus-5-6 claude-opus-5-5 claude-opus-4-5 gpt-5.5 gemini-4-neon deepseek-flash")
	same(t, entries[1].Model, provider.Model{
		Provider: "anthropic", ID: "claude-opus-5-5", Family: provider.Claude, Window: 1000, MaxOutput: 100, TaskBudgets: true,
		Thinking: []string{"adaptive", "disabled"}, Efforts: []provider.Effort{"low", "medium", "high", "max"}, MaxEffortUnthinking: "high",
		Price: &provider.Price{
			Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25, CacheWriteHour: 2,
			LongAbove: 100_000, Long: &provider.Price{Input: 2, Output: 7, CacheRead: 0.2, CacheWrite: 2.5, CacheWriteHour: 4},
		},
	})
	same(t, entries[2].retired, true)
	same(t, entries[2].Thinking, []string{"disabled", "enabled"})
	same(t, entries[3].Model, provider.Model{
		Provider: "openai", ID: "gpt-5.5", Family: provider.GPT, Window: 399_900, MaxOutput: 100, NoImages: true,
		Efforts: []provider.Effort{"medium", "high"},
		Price:   &provider.Price{Input: 1, Output: 5, CacheRead: 1, CacheWrite: 1, CacheWriteHour: 1},
	})
}

func TestATableOfAnotherFormIsRefused(t *testing.T) {
	for bad, mention := range map[string]string{
		"[]": "read the table",
		strings.ReplaceAll(table, `"gemini"`, `"google"`): "no models of gemini",
		strings.ReplaceAll(table, "400000", `"400k"`):     "gpt-5.5",
	} {
		if _, err := convert([]byte(bad), "2026-06-01"); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want an error that mentions %q", err, mention)
		}
	}
}

func TestRunWritesGoFromAWheel(t *testing.T) {
	dir := t.TempDir()
	wheel := filepath.Join(dir, "litellm-1.2.3-py3-none-any.whl")
	var data strings.Builder
	archive := zip.NewWriter(&data)
	file, err := archive.Create(tablePath)
	same(t, err, nil)
	_, err = file.Write([]byte(table))
	same(t, err, nil)
	same(t, archive.Close(), nil)
	same(t, os.WriteFile(wheel, []byte(data.String()), 0o600), nil)

	out := filepath.Join(dir, "models.go")
	same(t, run(t.Context(), wheel, out), nil)
	source, _ := os.ReadFile(out)
	for _, want := range []string{"LiteLLM 1.2.3", `ID: "gemini-4-neon"`, "LongAbove: 100000, Long: &Price{Input: 2,", "retired: true"} {
		if !strings.Contains(string(source), want) {
			t.Errorf("the source lacks %s", want)
		}
	}
}
