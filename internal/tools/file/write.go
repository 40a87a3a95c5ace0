package file

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/base/textfile"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

var (
	//go:embed write.md
	writeDescription string
	//go:embed write.json
	writeSchema []byte
)

type writeInput struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

type writeResponse struct {
	Type            string  `json:"type"`
	FilePath        string  `json:"filePath"`
	Content         string  `json:"content"`
	StructuredPatch []hunk  `json:"structuredPatch"`
	OriginalFile    *string `json:"originalFile"`
}

// Write returns the tool that creates or replaces a file.
func Write() tool.Tool {
	return tool.Func[writeInput]{
		Spec: tool.Spec{
			Name: WriteName, Description: writeDescription, Schema: writeSchema,
			Kind: message.CallEdit, Verb: "write", Offer: tool.Offer{Essential: true},
			Rule: tool.Rule{Kind: tool.RuleEdit, Field: "file_path"},
			Simple: &tool.Simple{
				Description: "Create a file.",
				Schema:      []byte(`{"type":"object","required":["file_path","content"],"properties":{"file_path":{"type":"string"},"content":{"type":"string"}}}`),
			},
		},
		Describe: func(call *tool.Call, in writeInput) message.Label {
			return message.Label{Paths: paths(call, in.FilePath), NewField: "content"}
		},
		Preview: previewWrite,
		Access: func(call *tool.Call, in writeInput) tool.Access {
			return tool.Access{Writes: []string{locate(call, in.FilePath)}}
		},
		Run: func(ctx context.Context, call *tool.Call, in writeInput) (tool.Result, error) {
			path := locate(call, in.FilePath)
			if _, err := os.Lstat(path); textfile.Missing(err) {
				return create(path, in.Content)
			}
			return update(ctx, call, path, in.Content)
		},
	}.Tool()
}

// createFile makes a file that must not exist, and returns its path with links resolved.
func createFile(path, content string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", errAccess(filepath.Dir(path), err)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", errAccess(path, err)
	}
	resolved := filepath.Join(dir, filepath.Base(path))
	f, err := os.OpenFile(resolved, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", errAccess(path, err)
	}
	_, err = f.WriteString(content)
	if err := errors.Join(err, f.Close()); err != nil {
		return "", fmt.Errorf("The file was not created (%w).", errors.Join(err, os.Remove(resolved)))
	}
	return resolved, nil
}

func create(path, content string) (tool.Result, error) {
	resolved, err := createFile(path, content)
	if err != nil {
		return tool.Result{}, err
	}
	lines := countLines(content)
	result := tool.Text(fmt.Sprintf("Created %s with %s.", path, plain.Count(lines, "line")))
	result.Effects.File = &message.FileEffect{Path: resolved, Hash: hashOf([]byte(content)), Changed: true, Created: true, ChangedAt: 1, LinesAdded: lines}
	result.Response = writeResponse{Type: "create", FilePath: path, Content: content, StructuredPatch: []hunk{}}
	return result, nil
}

func update(ctx context.Context, call *tool.Call, path, content string) (tool.Result, error) {
	doc, err := openText(ctx, call, path)
	if err != nil {
		return tool.Result{}, err
	}
	defer doc.Close()
	if err := doc.checkReplaceable(call, EditName); err != nil {
		return tool.Result{}, err
	}
	text, err := doc.replacedBy(content)
	if err != nil {
		return tool.Result{}, err
	}
	hash, err := doc.save(ctx, text)
	if err != nil {
		return tool.Result{}, err
	}

	changes := newDiff(doc.text, text)
	result := tool.Text(fmt.Sprintf("Updated %s: %s added, %d removed.", path, plain.Count(changes.added, "line"), changes.removed))
	if text == doc.text {
		result = tool.Text(fmt.Sprintf("%s has this content already. Write keeps a file's encoding and line endings.", path))
	}
	result.Effects.File = new(changes.loggedEffect(doc.real, hash))
	result.Response = writeResponse{"update", path, content, changes.hunks, &doc.text}
	return result, nil
}

// checkReplaceable refuses to drop lines that the model has not seen. The error offers
// it another way to change the file.
func (d *document) checkReplaceable(call *tool.Call, otherWay string) error {
	if d.text == "" || d.known(call) {
		return nil
	}
	if err := d.checkFresh(call); err != nil {
		return err
	}
	return fmt.Errorf("%s exists. Read it before you replace it, or use %s.", d.path, otherWay)
}

// checkFresh fails if the model has seen the file, and it has changed since.
func (d *document) checkFresh(call *tool.Call) error {
	if hash, _ := call.Seen(d.real); hash != "" && !d.known(call) {
		return fmt.Errorf("%s has changed since you read it. Read it again, and keep those changes.", d.path)
	}
	return nil
}

// replacedBy returns content with the line endings of d's text.
func (d *document) replacedBy(content string) (string, error) {
	text, err := d.accept(content)
	if err != nil || !strings.Contains(d.text, "\n") {
		return text, err
	}
	return newRewrite(withLF(d.text), withLF(text)).apply(d.text, usualEnding(d.text)), nil
}

func countLines(text string) (n int) {
	for range strings.Lines(text) {
		n++
	}
	return n
}
