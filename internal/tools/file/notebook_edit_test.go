package file_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/tools/file"
	"github.com/skiff/skiff/internal/tools/tooltest"
	"github.com/skiff/skiff/tool"
)

const (
	codeCell = `{"cell_type":"code","execution_count":3,"id":"a","metadata":{"z":1.0,"b":"\u00e9"},"outputs":[{"text":"1"}],"source":"print(1)"}`
	textCell = `{"cell_type":"markdown","id":"b","metadata":{},"source":["# Title"]}`
)

func notebookOf(minor string, cells ...string) string {
	return `{"cells":[` + strings.Join(cells, ",") + `],"metadata":{},"nbformat":4,"nbformat_minor":` + minor + `}`
}

func editCell(c *tooltest.Conversation, in args) tool.Result {
	in["notebook_path"] = "n.ipynb"
	return c.Run(file.NotebookEdit(), in)
}

func TestNotebookEditChangesOneCellInTheFilesOwnLayout(t *testing.T) {
	indented := func(text, indent string) string {
		var out bytes.Buffer
		if err := json.Indent(&out, []byte(text), "", indent); err != nil {
			t.Fatal(err)
		}
		return out.String() + "\n"
	}
	layouts := []func(string) string{
		func(text string) string { return text },
		func(text string) string { return indented(text, " ") },
		func(text string) string { return bom + strings.ReplaceAll(indented(text, "\t"), "\n", "\r\n") },
	}
	const (
		cleared = `{"cell_type":"code","execution_count":null,"id":"a","metadata":{"z":1.0,"b":"\u00e9"},"outputs":[],"source":["a < é\n","b"]}`
		retyped = `{"cell_type":"raw","id":"a","metadata":{"z":1.0,"b":"\u00e9"},"source":[]}`
		newCode = `{"cell_type":"code","execution_count":null,"metadata":{},"outputs":[],"source":["x"]}`
		newText = `{"cell_type":"markdown","metadata":{},"source":["x"]}`
	)
	both := []string{codeCell, textCell}
	for _, each := range []struct {
		before []string
		in     args
		after  []string
	}{
		{both, args{"cell_id": "a", "new_source": "a < é\nb"}, []string{cleared, textCell}},
		{both, args{"cell_id": "1", "new_source": "", "cell_type": "raw"}, []string{retyped, textCell}},
		{both, args{"edit_mode": "insert", "new_source": "x"}, []string{newCode, codeCell, textCell}},
		{both, args{"edit_mode": "insert", "cell_id": "b", "new_source": "x", "cell_type": "markdown"}, []string{codeCell, textCell, newText}},
		{nil, args{"edit_mode": "insert", "new_source": "x"}, []string{newCode}},
		{both, args{"edit_mode": "delete", "cell_id": "cell-0"}, both[1:]},
		{both, args{"edit_mode": "delete", "cell_id": "2"}, both[:1]},
		{both[:1], args{"edit_mode": "delete", "cell_id": "a"}, nil},
	} {
		for _, layout := range layouts {
			c := tooltest.New(t)
			c.Write("n.ipynb", layout(notebookOf("4", each.before...)))
			read(c, "n.ipynb")
			succeeds(t, editCell(c, each.in))
			holds(t, c, "n.ipynb", layout(notebookOf("4", each.after...)))
		}
	}
}

func TestAnInsertedCellCanBeEditedByItsID(t *testing.T) {
	c := tooltest.New(t)
	c.Write("n.ipynb", notebookOf("5", textCell))
	read(c, "n.ipynb")
	_, id, _ := strings.Cut(editCell(c, args{"edit_mode": "insert", "cell_id": "b", "new_source": "old"}).Content.Text(), "id ")
	id = strings.TrimSuffix(id, ".")
	succeeds(t, editCell(c, args{"cell_id": id, "new_source": "new"}), "Replaced cell 2")
	succeeds(t, read(c, "n.ipynb"), "[Cell 2: code, id "+id+"]\nnew")
}

func TestNotebookEditRefusals(t *testing.T) {
	c, book := tooltest.New(t), notebookOf("5", codeCell)
	c.Write("n.ipynb", book)
	fails(t, editCell(c, args{"cell_id": "a", "new_source": "x"}), "Read it first")
	read(c, "n.ipynb")
	fails(t, editCell(c, args{"cell_id": "a"}), "new_source is missing")
	for _, id := range []string{"", "0", "2", "cell-1", "z"} {
		fails(t, editCell(c, args{"cell_id": id, "new_source": "x"}), "No cell has", "1 cell")
	}
	holds(t, c, "n.ipynb", book)
	for _, text := range []string{"", book[:40], `[{"cells":[]}]`, `{"cells":{}}`} {
		c.Write("n.ipynb", text)
		read(c, "n.ipynb")
		fails(t, editCell(c, args{"edit_mode": "insert", "new_source": "x"}), "not a notebook")
	}
}
