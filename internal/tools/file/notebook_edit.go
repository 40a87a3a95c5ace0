package file

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

var (
	//go:embed notebook_edit.md
	notebookEditDescription string
	//go:embed notebook_edit.json
	notebookEditSchema []byte
)

type notebookEditInput struct {
	Path   string  `json:"notebook_path"`
	Source *string `json:"new_source,omitempty"`
	ID     string  `json:"cell_id,omitempty"`
	Type   string  `json:"cell_type,omitempty"`
	Mode   string  `json:"edit_mode"`
}

// NotebookEdit returns the tool that replaces, inserts or deletes a notebook's cell.
func NotebookEdit() tool.Tool {
	return tool.Func[notebookEditInput]{
		Spec: tool.Spec{
			Name: "NotebookEdit", Description: notebookEditDescription, Schema: notebookEditSchema,
			Kind: message.CallEdit, Verb: "edit", Rule: tool.Rule{Kind: tool.RuleEdit, Field: "notebook_path"},
			Offer: tool.Offer{Deferred: true},
		},
		Describe: func(call *tool.Call, in notebookEditInput) message.Label {
			detail := in.Mode
			if in.ID != "" {
				detail = strings.TrimSuffix("cell "+in.ID+" · "+in.Mode, " · ")
			}
			return message.Label{Paths: paths(call, in.Path), Detail: detail}
		},
		Access: func(call *tool.Call, in notebookEditInput) tool.Access {
			return tool.Access{Writes: []string{locate(call, in.Path)}}
		},
		Run: editNotebook,
	}.Tool()
}

func editNotebook(ctx context.Context, call *tool.Call, in notebookEditInput) (tool.Result, error) {
	in.Path = locate(call, in.Path)
	in.Mode = cmp.Or(in.Mode, "replace")
	if in.Source == nil && in.Mode != "delete" {
		return tool.Result{}, errors.New("new_source is missing. Give the cell's whole text.")
	}
	doc, err := openDocument(call, in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	defer doc.Close()
	if doc.legacy || !json.Valid([]byte(doc.text)) || !gjson.Get(doc.text, "cells").IsArray() {
		return tool.Result{}, fmt.Errorf("%s is not a notebook: JSON with a list of cells. Change it as a text file.", in.Path)
	}
	if !doc.known(call) {
		return tool.Result{}, fmt.Errorf("You have not read %s as it is now. Read it first.", in.Path)
	}
	text, summary, err := parseNotebook(doc.text).edit(in)
	if err != nil {
		return tool.Result{}, err
	}
	hash, err := doc.save(ctx, text)
	if err != nil {
		return tool.Result{}, err
	}
	result := tool.Text(summary)
	result.Effects.File = new(newDiff(doc.text, text).effect(doc.real, hash))
	result.Response = in
	return result, nil
}

// A notebookText is a notebook's JSON, which is edited as text so that all but
// one cell keeps its bytes.
type notebookText struct {
	text  string
	list  gjson.Result
	cells []gjson.Result // each with its Index in text
	// indent is one level of the file's indentation, and newline its line ending.
	// Both are empty if the file is on one line.
	indent, newline string
}

func parseNotebook(text string) notebookText {
	n := notebookText{text: text, list: gjson.Get(text, "cells")}
	n.list.ForEach(func(_, c gjson.Result) bool {
		n.cells = append(n.cells, c)
		return true
	})
	if head := text[strings.IndexByte(text, '{'):strings.IndexByte(text, '"')]; strings.Contains(head, "\n") {
		n.indent = head[strings.LastIndexByte(head, '\n')+1:]
		n.newline = usualEnding(text)
	}
	return n
}

func (n notebookText) edit(in notebookEditInput) (text, summary string, err error) {
	i := n.find(in.ID)
	if i < 0 && (in.ID != "" || in.Mode != "insert") {
		return "", "", fmt.Errorf("No cell has the cell_id %.80q. The notebook has %s; give an id or number that Read shows.", in.ID, plain.Count(len(n.cells), "cell"))
	}
	switch in.Mode {
	case "insert":
		return n.insert(i+1, in)
	case "delete":
		start, end := n.list.Index+1, endOf(n.list)-1
		if i > 0 {
			start, end = endOf(n.cells[i-1]), endOf(n.cells[i])
		} else if len(n.cells) > 1 {
			start, end = n.cells[0].Index, n.cells[1].Index
		}
		return n.text[:start] + n.text[end:], fmt.Sprintf("Deleted cell %d.", i+1), nil
	}
	old := n.cells[i]
	c, err := n.fill(old.Raw, cmp.Or(in.Type, old.Get("cell_type").Str, "code"), *in.Source)
	return n.text[:old.Index] + c + n.text[endOf(old):], fmt.Sprintf("Replaced cell %d.", i+1), err
}

// find returns the index of the cell with an id, or else with a number: from 1 as
// Read counts, or from 0 after "cell-". It returns -1 if there is none.
func (n notebookText) find(id string) int {
	if i := slices.IndexFunc(n.cells, func(c gjson.Result) bool { return id != "" && c.Get("id").String() == id }); i >= 0 {
		return i
	}
	digits, fromZero := strings.CutPrefix(id, "cell-")
	i, err := strconv.Atoi(digits)
	if !fromZero {
		i--
	}
	if err != nil || i < 0 || i >= len(n.cells) {
		return -1
	}
	return i
}

func (n notebookText) insert(i int, in notebookEditInput) (text, summary string, err error) {
	id := ""
	summary = fmt.Sprintf("Inserted cell %d.", i+1)
	if gjson.Get(n.text, "nbformat").Int() > 4 || gjson.Get(n.text, "nbformat_minor").Int() >= 5 { // older formats forbid ids
		for id = hashOf([]byte(n.text))[:8]; n.find(id) >= 0; {
			id = hashOf([]byte(id))[:8]
		}
		summary = fmt.Sprintf("Inserted cell %d, id %s.", i+1, id)
		id = `"id":"` + id + `",`
	}
	c, err := n.fill(`{"cell_type":"","execution_count":null,`+id+`"metadata":{},"outputs":[],"source":[]}`, cmp.Or(in.Type, "code"), *in.Source)
	lead := n.newline + n.indent + n.indent
	switch {
	case len(n.cells) == 0:
		text = n.text[:n.list.Index] + "[" + lead + c + n.newline + n.indent + "]" + n.text[endOf(n.list):]
	case i == 0:
		text = n.text[:n.cells[0].Index] + c + "," + lead + n.text[n.cells[0].Index:]
	default:
		text = n.text[:endOf(n.cells[i-1])] + "," + lead + c + n.text[endOf(n.cells[i-1]):]
	}
	return text, summary, err
}

// fill gives a cell a type and a source, and only the members that the type allows.
func (n notebookText) fill(c, kind, source string) (string, error) {
	lines, err := jsonc.Marshal(slices.AppendSeq([]string{}, strings.Lines(source)))
	code := kind == "code"
	for _, m := range []struct {
		key, value string
		allowed    bool
	}{
		{"cell_type", strconv.Quote(kind), true},
		{"source", string(lines), true},
		{"execution_count", "null", code},
		{"outputs", "[]", code},
		{"attachments", "", !code},
	} {
		switch {
		case err != nil:
		case !m.allowed:
			c, err = sjson.Delete(c, m.key)
		case m.value != "":
			c, err = sjson.SetRaw(c, m.key, m.value)
		}
	}
	var out bytes.Buffer
	if err == nil && n.newline == "" {
		err = json.Compact(&out, []byte(c))
	} else if err == nil {
		err = json.Indent(&out, []byte(c), n.indent+n.indent, n.indent)
	}
	if err != nil {
		return "", fmt.Errorf("The cell is damaged (%w). Mend the notebook as a text file.", err)
	}
	return strings.ReplaceAll(out.String(), "\n", n.newline), nil
}

func endOf(value gjson.Result) int { return value.Index + len(value.Raw) }
