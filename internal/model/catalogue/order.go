package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skiff/skiff/provider"
)

// ordered sorts one vendor's models: the newest first, and of one age the dearest.
// Claude's lines are numbered apart, so the newest of each comes before all the rest.
func ordered(entries []entry) []entry {
	byPrice := func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.listPrice(), a.listPrice()), strings.Compare(a.ID, b.ID))
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(b.version()-a.version(), byPrice(a, b)) })
	var leaders, rest []entry
	for _, e := range entries {
		sameLine := func(other entry) bool { return other.line() == e.line() }
		if e.Family == provider.Claude && !slices.ContainsFunc(leaders, sameLine) {
			leaders = append(leaders, e)
		} else {
			rest = append(rest, e)
		}
	}
	slices.SortFunc(leaders, byPrice)
	return append(leaders, rest...)
}

// version returns 408 for 4.8, or 0 for a model that has no number.
func (e entry) version() int {
	match := regexp.MustCompile(`-v?(\d)(?:[-.](\d\d?)\b)?`).FindStringSubmatch(e.ID)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return 100*major + minor
}

// line returns the word after "claude" in the id, such as "opus".
func (e entry) line() string {
	line, _, _ := strings.Cut(strings.TrimPrefix(e.ID, "claude-"), "-")
	return line
}

func (e entry) listPrice() float64 {
	if e.Price == nil {
		return 0
	}
	return e.Price.Input + e.Price.Output
}
