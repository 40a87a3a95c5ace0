package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff/message"
)

func (c *conversation) editTitle(paths []string) string {
	var names []string
	for _, path := range paths {
		names = append(names, c.relative(path))
	}
	return strings.TrimSpace("Edit " + strings.Join(names, ", "))
}

// asPart names a part of a patch for what it does, where Write would mislead.
func (c *conversation) asPart(k call) call {
	switch from, to := k.field("moved_from"), k.field("moved_to"); {
	case from != "":
		k.kind = sdk.ToolKindMove
		k.title = "Move " + c.relative(from) + " to " + c.relative(k.path)
	case to != "":
		k.kind = sdk.ToolKindMove
		k.title = "Remove " + c.relative(k.path) + ", which moves to " + c.relative(to)
	case k.field("delete") == "true":
		k.kind = sdk.ToolKindDelete
		k.title = "Delete " + c.relative(k.path)
	}
	return k.legible()
}

// finishPatch ends a call that changed several files. It names the call anew, since
// that may have begun as a command, and each question has named it for one file.
func (c *conversation) finishPatch(id string, files []message.FileEffect) {
	k, ok := c.calls[id]
	if !ok {
		return
	}
	delete(c.calls, id)
	var paths []string
	var content []sdk.ToolCallContent
	k.patched = nil
	for _, file := range files {
		paths = append(paths, file.Path)
		content = append(content, c.fileContent(file)...)
		if !file.Deleted {
			k.patched = append(k.patched, file.Path)
		}
	}
	k.title = c.editTitle(paths)
	c.send(sdk.UpdateToolCall(k.id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted), sdk.WithUpdateKind(sdk.ToolKindEdit),
		sdk.WithUpdateTitle(k.legible().title), sdk.WithUpdateContent(content), sdk.WithUpdateLocations(k.at(0))))
}

func (c *conversation) fileContent(file message.FileEffect) (content []sdk.ToolCallContent) {
	switch name := c.relative(file.Path); {
	case file.Deleted:
		return verbatim("Deleted " + name)
	case file.MovedFrom != "":
		content = verbatim("Moved " + c.relative(file.MovedFrom) + " to " + name)
	case file.Changed && file.Diff == "":
		return verbatim("Wrote " + name)
	}
	// Every line of a hunk starts with its sign, so only a header starts with @@.
	for _, hunk := range strings.Split("\n"+file.Diff, "\n@@")[1:] {
		shown := hunkContent(file.Path, strings.Split(hunk, "\n")[1:])
		if file.Created {
			shown.Diff.OldText = nil
		}
		content = append(content, shown)
	}
	return content
}
