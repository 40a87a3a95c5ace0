package skill

import (
	"fmt"
	"sort"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
)

const (
	maxDescriptionBytes = 1536
	// minDescriptionBytes is the length below which a description says nothing.
	minDescriptionBytes = 24
)

// SkillListing has a line for each skill that the model may call, in at most
// budgetBytes. The longest descriptions shrink first; then all go, and at last
// some of the names.
func (c *Catalog) SkillListing(budgetBytes int) string {
	var skills []*Skill
	for _, s := range c.Skills {
		if s.ForModel {
			skills = append(skills, s)
		}
	}
	list := func(count, width int) string {
		lines := make([]string, 0, count+1)
		for _, s := range skills[:count] {
			lines = append(lines, entry(s.Name, s.Description, width)+parenthesis("only for the files", s.Paths))
		}
		if count < len(skills) {
			lines = append(lines, fmt.Sprintf("(and %d more)", len(skills)-count))
		}
		return strings.Join(lines, "\n")
	}
	if all := list(len(skills), maxDescriptionBytes); len(all) <= budgetBytes {
		return all
	}
	if width := sort.Search(maxDescriptionBytes, func(n int) bool { return len(list(len(skills), n)) > budgetBytes }) - 1; width >= 0 {
		return list(len(skills), width)
	}
	if count := sort.Search(len(skills), func(n int) bool { return len(list(n, 0)) > budgetBytes }) - 1; count > 0 {
		return list(count, 0)
	}
	return ""
}

// AgentListing has a line for each agent.
func (c *Catalog) AgentListing() string {
	var lines []string
	for _, a := range c.Agents {
		lines = append(lines, entry(a.Name, a.Description, maxDescriptionBytes)+parenthesis("tools", a.Tools))
	}
	return strings.Join(lines, "\n")
}

func entry(name, description string, width int) string {
	if description == "" || width < minDescriptionBytes {
		return "- " + name
	}
	return "- " + name + ": " + plain.Clip(description, width)
}

func parenthesis(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return " (" + label + ": " + plain.Clip(oneLine(strings.Join(items, ", ")), 200) + ")"
}
