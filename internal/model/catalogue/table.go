package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/provider"
)

// A row is what the table says of one model.
type row struct {
	Vendor    string `json:"litellm_provider"`
	Mode      string `json:"mode"`
	MaxInput  int    `json:"max_input_tokens"`
	MaxOutput int    `json:"max_output_tokens"`
	Retires   string `json:"deprecation_date"`

	Tools     bool `json:"supports_function_calling"`
	Vision    bool `json:"supports_vision"`
	Reasoning bool `json:"supports_reasoning"`

	Adaptive     bool `json:"supports_adaptive_thinking"`
	Budgeted     bool `json:"supports_legacy_thinking"`
	BetweenTools bool `json:"supports_between_tools_thinking"`
	AlwaysThinks bool `json:"thinking_always_on"`

	OutputConfig bool              `json:"supports_output_config"`
	Levels       []provider.Effort `json:"reasoning_effort_levels"`
	None         bool              `json:"supports_none_reasoning_effort"`
	Low          *bool             `json:"supports_low_reasoning_effort"`
	XHigh        bool              `json:"supports_xhigh_reasoning_effort"`
	Max          bool              `json:"supports_max_reasoning_effort"`
}

// An entry is one model of the catalogue.
type entry struct {
	provider.Model
	retired bool
}

// A vendor is a provider whose models the catalogue holds. It has the same name in
// the table as in skiff.
type vendor struct {
	name   string
	family provider.Family
	ids    string // a pattern
}

func vendors() []vendor {
	return []vendor{
		{"anthropic", provider.Claude, `^claude-`},
		{"openai", provider.GPT, `^(gpt-|o)\d`},
		{"gemini", provider.Gemini, `^gemini-`},
		{"deepseek", provider.DeepSeek, `^deepseek-`},
	}
}

// convert returns the catalogue for a table, as of a date.
func convert(table []byte, today string) ([]entry, error) {
	var rows map[string]json.RawMessage
	if err := json.Unmarshal(table, &rows); err != nil {
		return nil, fmt.Errorf("read the table: %w", err)
	}
	var all []entry
	for _, v := range vendors() {
		entries, err := v.entries(rows, today)
		if err != nil {
			return nil, err
		}
		all = append(all, ordered(corrected(entries))...)
	}
	return all, nil
}

// entries returns those of v's models that can work as an agent.
func (v vendor) entries(rows map[string]json.RawMessage, today string) ([]entry, error) {
	ids := regexp.MustCompile(v.ids)
	unfit := regexp.MustCompile(`audio|realtime|live|tts|image|search|robotics|computer-use|gemma|-exp\b`)
	byID := map[string]entry{}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		id := strings.TrimPrefix(key, v.name+"/")
		if gjson.GetBytes(rows[key], "litellm_provider").Str != v.name || !ids.MatchString(id) || unfit.MatchString(id) {
			continue
		}
		var r row
		if err := json.Unmarshal(rows[key], &r); err != nil {
			return nil, fmt.Errorf("read the row of %s: %w", key, err)
		}
		if r.Mode != "chat" && r.Mode != "responses" || !r.Tools || r.MaxInput == 0 || r.MaxOutput == 0 {
			continue
		}
		model := provider.Model{
			Provider: v.name, ID: id, Family: v.family, Window: r.MaxInput, MaxOutput: r.MaxOutput,
			Price: priceOf(rows[key]), NoImages: !r.Vision, Thinking: r.thinking(v.family), Efforts: r.efforts(v.family),
			EffortNone: r.None,
		}
		byID[id] = entry{Model: model, retired: r.Retires != "" && r.Retires <= today}
	}
	if len(byID) == 0 {
		return nil, fmt.Errorf("the table has no models of %s; its form may have changed", v.name)
	}
	return withoutSnapshots(byID), nil
}

// withoutSnapshots leaves out a dated id that costs what its model does, since Lookup
// finds the model under any date.
func withoutSnapshots(byID map[string]entry) (entries []entry) {
	date := regexp.MustCompile(`-20\d\d-?\d\d-?\d\d$`)
	for id, e := range byID {
		undated := date.ReplaceAllString(id, "")
		if base, ok := byID[undated]; undated == id || !ok || e.listPrice() != base.listPrice() {
			entries = append(entries, e)
		}
	}
	return entries
}

func (r row) thinking(family provider.Family) (kinds []string) {
	if family != provider.Claude || !r.Reasoning {
		return nil
	}
	if r.Adaptive {
		kinds = append(kinds, "adaptive")
	}
	if r.BetweenTools {
		kinds = append(kinds, "between_tools")
	}
	if !r.AlwaysThinks {
		kinds = append(kinds, "disabled")
	}
	if r.Budgeted || !r.Adaptive {
		kinds = append(kinds, "enabled")
	}
	return kinds
}

func (r row) efforts(family provider.Family) (levels []provider.Effort) {
	if !r.Reasoning || family == provider.Claude && !r.OutputConfig {
		return nil
	}
	takes := map[provider.Effort]bool{
		provider.EffortLow:    r.Low == nil || *r.Low,
		provider.EffortMedium: true,
		provider.EffortHigh:   true,
		provider.EffortXHigh:  r.XHigh,
		provider.EffortMax:    r.Max,
	}
	return slices.DeleteFunc(allEfforts(), func(level provider.Effort) bool {
		if r.Levels != nil {
			return !slices.Contains(r.Levels, level)
		}
		return !takes[level]
	})
}

func allEfforts() []provider.Effort {
	return []provider.Effort{provider.EffortLow, provider.EffortMedium, provider.EffortHigh, provider.EffortXHigh, provider.EffortMax}
}

// priceOf returns nil if a row has no price. The names of its fields hold the size of
// prompt at which a higher tier begins.
func priceOf(raw []byte) *provider.Price {
	price := tierOf(raw, "")
	if price.Input == 0 || price.Output == 0 {
		return nil
	}
	if match := regexp.MustCompile(`"input_cost_per_token(_above_(\d+)k_tokens)"`).FindSubmatch(raw); match != nil {
		thousands, _ := strconv.Atoi(string(match[2]))
		price.LongAbove = 1000 * thousands
		price.Long = tierOf(raw, string(match[1]))
	}
	return price
}

func tierOf(raw []byte, suffix string) *provider.Price {
	perToken := func(name string) float64 { return gjson.GetBytes(raw, name).Num }
	// A rate that a tier does not state rises with its rate for input.
	perMillion := func(name string) float64 {
		rise := perToken("input_cost_per_token"+suffix) / cmp.Or(perToken("input_cost_per_token"), 1)
		return math.Round(cmp.Or(perToken(name+suffix), perToken(name)*rise)*1e12) / 1e6
	}
	p := &provider.Price{Input: perMillion("input_cost_per_token"), Output: perMillion("output_cost_per_token")}
	p.CacheRead = cmp.Or(perMillion("cache_read_input_token_cost"), p.Input)
	p.CacheWrite = cmp.Or(perMillion("cache_creation_input_token_cost"), p.Input)
	p.CacheWriteHour = cmp.Or(perMillion("cache_creation_input_token_cost_above_1hr"), p.CacheWrite)
	return p
}
