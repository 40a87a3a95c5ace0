package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skiff/skiff/message"
)

// New makes a tool of a function from a struct to text. The schema comes from
// In as for [Func.Tool].
func New[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	return Func[In]{
		Spec: Spec{Name: name, Description: description},
		Run: func(ctx context.Context, _ *Call, in In) (Result, error) {
			text, err := run(ctx, in)
			return Text(text), err
		},
	}.Tool()
}

// A Func is a tool written as functions of its decoded input.
type Func[In any] struct {
	Spec   Spec
	Access func(call *Call, in In) Access                               // nil means the zero Access
	Run    func(ctx context.Context, call *Call, in In) (Result, error) // see [Tool.Run]

	Describe func(call *Call, in In) message.Label    // see [Describer]; nil means [message.DefaultLabel]
	Preview  func(call *Call, in In) *message.Preview // see [Previewer]; may be nil
}

// Tool returns f as a [Tool].
//
// If f.Spec has no schema, it is derived from the struct In: a field is named
// by its json tag, described by its jsonschema tag, and required unless it is
// omitempty or omitzero. Tool panics if In has no JSON form.
func (f Func[In]) Tool() Tool {
	if f.Spec.Schema == nil {
		schema, err := jsonschema.For[In](nil)
		if err == nil {
			f.Spec.Schema, err = json.Marshal(schema)
		}
		if err != nil {
			panic(fmt.Sprintf("tool %s: %v", f.Spec.Name, err))
		}
	}
	return funcTool[In]{f}
}

type funcTool[In any] struct{ f Func[In] }

func (t funcTool[In]) Spec() Spec { return t.f.Spec }

func (t funcTool[In]) Access(call *Call) Access {
	var in In
	if t.f.Access == nil || json.Unmarshal(call.Input, &in) != nil {
		return Access{}
	}
	return t.f.Access(call, in)
}

func (t funcTool[In]) Describe(call *Call) message.Label {
	if t.f.Describe == nil {
		return message.DefaultLabel(t.f.Spec.Name, call.Input)
	}
	var in In
	_ = json.Unmarshal(call.Input, &in) // The fields that fit are enough for a label.
	return t.f.Describe(call, in)
}

func (t funcTool[In]) Preview(call *Call) *message.Preview {
	var in In
	if t.f.Preview == nil || json.Unmarshal(call.Input, &in) != nil {
		return nil
	}
	return t.f.Preview(call, in)
}

func (t funcTool[In]) Run(ctx context.Context, call *Call) (Result, error) {
	var in In
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return Result{}, fmt.Errorf("the input does not fit the schema of %s: %w", t.f.Spec.Name, err)
	}
	return t.f.Run(ctx, call, in)
}
