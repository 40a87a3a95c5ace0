package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/tool"
)

type input struct {
	City string `json:"city" jsonschema:"Where to look"`
	Days int    `json:"days,omitempty"`
}

func TestNew(t *testing.T) {
	errNowhere := errors.New("no such city")
	weather := tool.New("Weather", "Looks outside.", func(_ context.Context, in input) (string, error) {
		if in.City == "" {
			return "", errNowhere
		}
		return "Sleet in " + in.City, nil
	})
	const schema = `{"type":"object","properties":{"city":{"type":"string","description":"Where to look"},"days":{"type":"integer"}},"required":["city"],"additionalProperties":false}`
	if diff := cmp.Diff(tool.Spec{Name: "Weather", Description: "Looks outside.", Schema: json.RawMessage(schema)}, weather.Spec()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}

	run := func(in string) (tool.Result, error) {
		return weather.Run(t.Context(), &tool.Call{Input: json.RawMessage(in)})
	}
	if result, err := run(`{"city":"Oslo"}`); err != nil || result.Content.Text() != "Sleet in Oslo" {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := run(`{}`); !errors.Is(err, errNowhere) {
		t.Errorf("got %v", err)
	}
	if _, err := run(`{"city":1}`); err == nil || !strings.Contains(err.Error(), "schema of Weather") {
		t.Errorf("got %v", err)
	}
}

func TestAccessIsCautiousUnlessTheToolSaysOtherwise(t *testing.T) {
	dir := t.TempDir()
	reader := tool.Func[input]{Access: func(call *tool.Call, in input) tool.Access {
		return tool.Access{ReadOnly: true, Reads: []string{call.Abs(in.City)}}
	}}
	for _, c := range []struct {
		f     tool.Func[input]
		input string
		want  tool.Access
	}{
		{reader, `{"city":"a/../b"}`, tool.Access{ReadOnly: true, Reads: []string{filepath.Join(dir, "b")}}},
		{reader, `{"city":1}`, tool.Access{}},
		{tool.Func[input]{}, `{"city":"a"}`, tool.Access{}},
	} {
		if diff := cmp.Diff(c.want, c.f.Tool().Access(&tool.Call{Dir: dir, Input: json.RawMessage(c.input)})); diff != "" {
			t.Errorf("%s (-want +got)\n%s", c.input, diff)
		}
	}
}

func TestInputWithNoJSONFormPanics(t *testing.T) {
	defer func() {
		if text, _ := recover().(string); !strings.HasPrefix(text, "tool Odd: ") {
			t.Errorf("recovered %q", text)
		}
	}()
	tool.Func[struct{ C chan int }]{Spec: tool.Spec{Name: "Odd"}}.Tool()
}
