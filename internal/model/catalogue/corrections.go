package main

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/provider"
)

// corrected adds what the table does not say, or says otherwise than the vendor does.
func corrected(entries []entry) []entry {
	// Anthropic released these after the table's last edition, with the limits and the
	// rates of the models before them. Each is added only while the table lacks it.
	entries = withSuccessor(entries, "claude-opus-5-5", "claude-opus-5-6")
	entries = withSuccessor(entries, "claude-sonnet-5-5", "claude-sonnet-5-6")
	for i := range entries {
		switch e := &entries[i]; e.Family {
		case provider.Claude:
			e.correctClaude()
		case provider.GPT:
			e.correctGPT()
		case provider.DeepSeek:
			e.correctDeepSeek()
		}
	}
	return slices.DeleteFunc(entries, entry.isObsolete)
}

// isObsolete reports whether a model is so old that a server which takes its name
// most likely means another by it.
func (e entry) isObsolete() bool {
	switch e.Family {
	case provider.GPT:
		return e.retired && strings.HasPrefix(e.ID, "gpt-") && e.version() < 500
	case provider.DeepSeek:
		// The table keeps these without a date of retirement.
		return e.ID == "deepseek-coder" || e.ID == "deepseek-r1" || strings.HasPrefix(e.ID, "deepseek-v3") || e.retired && e.version() == 0
	}
	return false
}

func withSuccessor(entries []entry, before, id string) []entry {
	find := func(id string) int { return slices.IndexFunc(entries, func(e entry) bool { return e.ID == id }) }
	if find(before) < 0 || find(id) >= 0 {
		return entries
	}
	successor := entries[find(before)]
	successor.ID = id
	successor.Thinking = []string{"adaptive"}
	successor.retired = false
	return append(entries, successor)
}

// correctClaude adds two facts for which the table has no column.
func (e *entry) correctClaude() {
	if e.ID == "claude-sonnet-5" { // Anthropic's docs except it from both
		return
	}
	e.TaskBudgets = e.version() >= 407
	if e.version() >= 500 && len(e.Thinking) > 1 {
		e.MaxEffortUnthinking = provider.EffortHigh
	}
}

func (e *entry) correctGPT() {
	// These are whole windows, of which the output limit is kept for the reply.
	if e.Window == 1_050_000 || e.Window == 400_000 {
		e.Window -= e.MaxOutput
	}
	// Every level exists from 5.6 on, where the table omits some.
	if e.version() >= 506 && e.Efforts != nil {
		e.Efforts = allEfforts()
	}
}

func (e *entry) correctDeepSeek() {
	// The service takes every level, and maps each to low, high or max.
	if e.Efforts != nil {
		e.Efforts = allEfforts()
	}
}
