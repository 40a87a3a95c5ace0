package command

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

// BuiltIn returns the commands that every conversation has.
func BuiltIn() Registry {
	return Registry{
		{Name: "clear", Aliases: []string{"new", "reset"}, Description: "Start a new conversation", Run: startAfresh},
		{Name: "compact", ArgumentHint: "[focus]", Description: "Replace all but the last exchange with a summary", Run: compact},
		{Name: "context", Description: "Show what fills the context window", Run: showContext},
		{Name: "cost", Description: "Show the time, tokens and dollars spent", Run: showCost},
	}
}

func startAfresh(_ context.Context, host Host, _ string) (string, error) {
	previous, err := host.Clear()
	if previous == "" {
		return "Started a new conversation.", err
	}
	return "Started a new conversation. To go back to the last one, use --resume " + previous, err
}

func compact(ctx context.Context, host Host, focus string) (string, error) {
	done, err := host.Compact(ctx, focus)
	switch {
	case err != nil:
		return "", err
	case done == nil:
		return "The conversation is too short to gain by a summary.", nil
	}
	return fmt.Sprintf("Compacted from %d to %d tokens. The model can still recall the rest.", done.TokensBefore, done.TokensAfter), nil
}

func showContext(ctx context.Context, host Host, _ string) (string, error) {
	c := host.Context(ctx)
	tokens := c.Window.Tokens()
	rows := []string{fmt.Sprintf("%s: about %d of %d tokens (%d%%)", c.Model, tokens, c.Size, 100*tokens/c.Size)}
	for _, share := range c.Window.Shares() {
		rows = append(rows, fmt.Sprintf("  %s\t%7d", share.Part, share.Tokens))
	}
	return table(append(rows, fmt.Sprintf("Room is made from %d tokens on.", c.Limits.Trigger))), nil
}

func showCost(_ context.Context, host Host, _ string) (string, error) {
	t := host.Totals()
	short := func(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) }
	text := table([]string{
		fmt.Sprintf("Total cost:\t%v", t.Cost),
		fmt.Sprintf("API time:\t%v (%v without retries)", short(t.APITime), short(t.APITimeNoRetries)),
		fmt.Sprintf("Tool time:\t%v", short(t.ToolTime)),
		fmt.Sprintf("Wall time:\t%v", short(t.WallTime)),
		fmt.Sprintf("Lines changed:\t%d added, %d removed", t.LinesAdded, t.LinesRemoved),
	})
	if len(t.Models) == 0 {
		return text, nil
	}
	rows := []string{"Model\tInput\tOutput\tCache read\tCache write\tCost"}
	for _, m := range t.Models {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%v", m.Model, m.Usage.Input, m.Usage.Output, m.Usage.CacheRead, m.Usage.CacheWrite, m.Cost))
	}
	return text + "\n\n" + table(rows), nil
}

// table aligns the columns of rows, which tabs divide.
func table(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, strings.Join(rows, "\n"))
	_ = w.Flush() // a Builder cannot fail
	return b.String()
}
