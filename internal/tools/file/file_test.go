package file_test

import (
	"encoding/binary"
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/tools/file"
	"github.com/skiff/skiff/internal/tools/tooltest"
	"github.com/skiff/skiff/tool"
)

const bom = "\uFEFF"

type args = map[string]any

func read(c *tooltest.Conversation, name string) tool.Result {
	return c.Run(file.Read(), args{"file_path": name})
}

func write(c *tooltest.Conversation, name, content string) tool.Result {
	return c.Run(file.Write(), args{"file_path": name, "content": content})
}

func edit(c *tooltest.Conversation, name, from, to string) tool.Result {
	return c.Run(file.Edit(), args{"file_path": name, "old_string": from, "new_string": to})
}

func editAll(c *tooltest.Conversation, from, to string) tool.Result {
	return c.Run(file.Edit(), args{"file_path": "f", "old_string": from, "new_string": to, "replace_all": true})
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(bom + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func utf16LE(text string) string { return inUTF16(binary.LittleEndian, text) }

func succeeds(t *testing.T, result tool.Result, says ...string) {
	t.Helper()
	check(t, result, false, says)
}

func fails(t *testing.T, result tool.Result, says ...string) {
	t.Helper()
	check(t, result, true, says)
}

func check(t *testing.T, result tool.Result, isError bool, says []string) {
	t.Helper()
	text := result.Content.Text()
	if result.IsError != isError || !utf8.ValidString(text) {
		t.Fatalf("IsError is %v, with %.500q", result.IsError, text)
	}
	for _, want := range says {
		if !strings.Contains(text, want) {
			t.Errorf("got %.500q, want %q in it", text, want)
		}
	}
}

func holds(t *testing.T, c *tooltest.Conversation, name, want string) {
	t.Helper()
	if got := c.Read(name); got != want {
		t.Errorf("%s holds %.500q, want %.500q", name, got, want)
	}
}

func responds(t *testing.T, c *tooltest.Conversation, result tool.Result, want string) {
	t.Helper()
	data, err := json.Marshal(result.Response)
	if got := strings.ReplaceAll(string(data), c.Dir, ""); err != nil || got != want {
		t.Errorf("got the response %s (%v), want %s", got, err, want)
	}
}

func TestAccessNamesThePathAsGiven(t *testing.T) {
	c := tooltest.New(t)
	for given, path := range map[string]string{
		"a/../b.txt": filepath.Join(c.Dir, "b.txt"),
		"~/notes":    filepath.Join(environ.Env(c.Env).Home(), "notes"),
	} {
		for _, each := range []tool.Tool{file.Read(), file.Write(), file.Edit()} {
			want := tool.Access{Writes: []string{path}}
			if each.Spec().Name == "Read" {
				want = tool.Access{ReadOnly: true, Concurrent: true, Reads: []string{path}}
			}
			if got := each.Access(c.Call(each, args{"file_path": given})); !reflect.DeepEqual(got, want) {
				t.Errorf("%s of %s: got %+v, want %+v", each.Spec().Name, given, got, want)
			}
		}
	}
}

func TestSpecsAreValidAndShort(t *testing.T) {
	size := 0
	for _, each := range []tool.Tool{file.Read(), file.Write(), file.Edit()} {
		spec := each.Spec()
		if size += len(spec.Description) + len(spec.Schema); !json.Valid(spec.Schema) {
			t.Errorf("the schema of %s is broken", spec.Name)
		}
	}
	if size > 1600 {
		t.Errorf("the specs add %d bytes to every request", size)
	}
}
