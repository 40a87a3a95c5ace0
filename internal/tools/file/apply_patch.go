package file

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/skiff/skiff/internal/base/patch"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

var (
	//go:embed apply_patch.md
	applyPatchDescription string
	//go:embed apply_patch.json
	applyPatchSchema []byte
	//go:embed apply_patch.lark
	applyPatchGrammar string
)

// ApplyPatch returns the tool that changes several files by one patch. It is a
// [tool.Splitter], whose parts are calls of Edit, Write and Read.
func ApplyPatch() tool.Tool { return patchTool{} }

type patchTool struct{}

func (patchTool) Spec() tool.Spec {
	return tool.Spec{
		Name: PatchName, Aliases: []string{"applypatch"}, Description: applyPatchDescription, Schema: applyPatchSchema,
		Kind: message.CallEdit, Verb: "patch", Rule: tool.Rule{Kind: tool.RuleEdit}, Grammar: applyPatchGrammar,
		Offer: tool.Offer{Essential: true, Family: string(provider.GPT), Replaces: []string{EditName, WriteName}},
	}
}

func (patchTool) Describe(call *tool.Call) (label message.Label) {
	for _, path := range patch.PathsIn(call.Input) {
		label.Paths = append(label.Paths, locate(call, path))
	}
	return label
}

func (patchTool) Access(call *tool.Call) (access tool.Access) {
	sections, _ := parsePatch(call) // Split reports the error.
	for _, section := range sections {
		access.Writes = append(access.Writes, section.Path)
		if section.MoveTo != "" {
			access.Writes = append(access.Writes, section.MoveTo)
		}
	}
	return access
}

func (patchTool) Split(ctx context.Context, call *tool.Call) (tool.Batch, error) {
	sections, err := parsePatch(call)
	if err != nil {
		return tool.Batch{}, errUnapplied(err)
	}
	changes, err := planChanges(ctx, call, sections)
	if err != nil {
		return tool.Batch{Parts: unplannedParts(sections), Failure: errUnapplied(err)}, nil
	}
	var batch tool.Batch
	for _, c := range changes {
		batch.Parts = append(batch.Parts, c.makeParts()...)
	}
	batch.Run = func(ctx context.Context) (tool.Result, error) { return commit(ctx, call, changes) }
	return batch, nil
}

func (t patchTool) Run(ctx context.Context, call *tool.Call) (tool.Result, error) {
	batch, err := t.Split(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	if batch.Failure != nil {
		return tool.Result{}, batch.Failure
	}
	return batch.Run(ctx)
}

// parsePatch returns the sections of a call's patch, with their paths made absolute.
func parsePatch(call *tool.Call) ([]patch.Section, error) {
	var in patch.Input
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return nil, err
	}
	sections, err := patch.Parse(in.Patch)
	for i := range sections {
		section := &sections[i]
		section.Path = locate(call, section.Path)
		if section.MoveTo != "" {
			section.MoveTo = locate(call, section.MoveTo)
		}
	}
	return sections, err
}

func errUnapplied(why error) error {
	return fmt.Errorf("No file was changed. %w", why)
}
