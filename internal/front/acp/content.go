package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
)

// diffContent returns the two sides of each hunk of a file's diff.
func diffContent(path string, file message.FileEffect) (content []sdk.ToolCallContent) {
	// Every line of a hunk starts with its sign, so only a header starts with @@.
	for _, hunk := range strings.Split("\n"+file.Diff, "\n@@")[1:] {
		var before, after strings.Builder
		for _, line := range strings.Split(hunk, "\n")[1:] {
			if line != "" && line[0] != '+' {
				before.WriteString(line[1:] + "\n")
			}
			if line != "" && line[0] != '-' {
				after.WriteString(line[1:] + "\n")
			}
		}
		shown := sdk.ToolDiffContent(path, after.String())
		if !file.Created {
			shown.Diff.OldText = new(before.String())
		}
		content = append(content, shown)
	}
	return content
}

func markdown(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}
}

func verbatim(text string) []sdk.ToolCallContent {
	if text == "" {
		return []sdk.ToolCallContent{}
	}
	return markdown(fence(text))
}

// fence keeps text from being read as Markdown.
func fence(text string) string { return "\n" + plain.Fence(text) }
