package file

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/internal/textfile"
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
		Spec: tool.Spec{Name: "Write", Description: writeDescription, Schema: writeSchema},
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

func create(path, content string) (tool.Result, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return tool.Result{}, errAccess(filepath.Dir(path), err)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return tool.Result{}, errAccess(path, err)
	}
	resolved := filepath.Join(dir, filepath.Base(path))
	f, err := os.OpenFile(resolved, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return tool.Result{}, errAccess(path, err)
	}
	_, err = f.WriteString(content)
	if err := errors.Join(err, f.Close()); err != nil {
		return tool.Result{}, fmt.Errorf("The file was not created (%w).", errors.Join(err, os.Remove(resolved)))
	}

	lines := 0
	for range strings.Lines(content) {
		lines++
	}
	result := tool.Text(fmt.Sprintf("Created %s with %s.", path, plain.Count(lines, "line")))
	result.Effects.File = &message.FileEffect{Path: resolved, Hash: hashOf([]byte(content)), Changed: true, LinesAdded: lines}
	result.Response = writeResponse{Type: "create", FilePath: path, Content: content, StructuredPatch: []hunk{}}
	return result, nil
}

func update(ctx context.Context, call *tool.Call, path, content string) (tool.Result, error) {
	doc, err := openText(ctx, call, path)
	if err != nil {
		return tool.Result{}, err
	}
	defer doc.Close()
	if doc.text != "" && !doc.known(call) {
		if hash, _ := call.Seen(doc.real); hash != "" {
			return tool.Result{}, fmt.Errorf("%s has changed since you read it. Read it again, and keep those changes.", path)
		}
		return tool.Result{}, fmt.Errorf("%s exists. Read it before you replace it, or use Edit.", path)
	}
	text, err := doc.accept(content)
	if err != nil {
		return tool.Result{}, err
	}
	if strings.Contains(doc.text, "\n") {
		text = newRewrite(withLF(doc.text), withLF(text)).apply(doc.text, usualEnding(doc.text))
	}
	hash, err := doc.save(ctx, text)
	if err != nil {
		return tool.Result{}, err
	}

	patch := newPatch(doc.text, text)
	result := tool.Text(fmt.Sprintf("Updated %s: %s added, %d removed.", path, plain.Count(patch.added, "line"), patch.removed))
	if text == doc.text {
		result = tool.Text(fmt.Sprintf("%s has this content already. Write keeps a file's encoding and line endings.", path))
	}
	result.Effects = patch.effects(doc.real, hash)
	result.Response = writeResponse{"update", path, content, patch.hunks, &doc.text}
	return result, nil
}
