package file

import "github.com/skiff/skiff/tool"

// NotebookEdit returns the tool that replaces, inserts or deletes a notebook's cell.
func NotebookEdit() tool.Tool {
	return tool.Func[struct{}]{Spec: tool.Spec{Name: "NotebookEdit"}}.Tool()
}
