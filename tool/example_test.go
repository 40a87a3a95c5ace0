package tool_test

import (
	"context"
	"fmt"
	"os"

	"github.com/skiff/skiff/tool"
)

// A tool that says what it touches is held to Read and Edit rules, and if it only
// reads, may run beside others.
func ExampleFunc() {
	type input struct {
		Path string `json:"path" jsonschema:"the file to measure"`
	}
	size := tool.Func[input]{
		Spec: tool.Spec{Name: "Size", Description: "Give a file's size in bytes."},
		Access: func(call *tool.Call, in input) tool.Access {
			return tool.Access{ReadOnly: true, Concurrent: true, Reads: []string{call.Abs(in.Path)}}
		},
		Run: func(_ context.Context, call *tool.Call, in input) (tool.Result, error) {
			info, err := os.Stat(call.Abs(in.Path))
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Text(fmt.Sprint(info.Size())), nil
		},
	}.Tool()

	fmt.Println(string(size.Spec().Schema))
	fmt.Println(size.Access(&tool.Call{Dir: "/project", Input: []byte(`{"path": "go.mod"}`)}).Reads)
	// Output:
	// {"type":"object","properties":{"path":{"type":"string","description":"the file to measure"}},"required":["path"],"additionalProperties":false}
	// [/project/go.mod]
}
