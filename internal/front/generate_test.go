package front_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/front"
)

var _ front.Session = (*skiff.Session)(nil)

var write = flag.Bool("write", false, "write job/remote.go instead of checking it")

// byHand are the methods that are not one request with at most one value in reply.
var byHand = []string{"Events", "Close", "FindCommand"}

const remoteFile = `// Code generated from front.Session by go generate ./internal/front; DO NOT EDIT.

package job

import (
%s)

// A request names a method and holds its arguments.
type request struct {
ctx context.Context // cancels the request, if it is not nil

Method string ` + "`json:\"method\"`" + `
%s}

%s
// dispatch calls the method of s that r names.
func dispatch(ctx context.Context, s front.Session, r request) (any, error) {
switch r.Method {
%sdefault:
return nil, unknownMethod(r.Method)
}
return nil, nil
}
`

// A generator writes both ends of a job's socket. Reflection could do that at run time,
// but to look a method up by name keeps the linker from dropping any unused one.
type generator struct {
	fields       map[string]string // the type of each field of a request
	stubs, cases strings.Builder
}

func TestRemoteMethodsMatchTheInterface(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "session.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	g := generator{fields: map[string]string{}}
	for node := range ast.Preorder(file) {
		if session, ok := node.(*ast.InterfaceType); ok {
			for _, m := range session.Methods.List {
				if name := m.Names[0].Name; !slices.Contains(byHand, name) {
					g.addMethod(name, m.Type.(*ast.FuncType))
				}
			}
		}
	}
	want, err := format.Source(g.source(file))
	if err != nil {
		t.Fatal(err)
	}
	if *write {
		if err := os.WriteFile("job/remote.go", want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile("job/remote.go"); !bytes.Equal(got, want) {
		t.Error("job/remote.go is out of date; run go generate ./internal/front")
	}
}

// addMethod puts a method's first string in the request's field Text, and any other
// argument in a field that is named after its parameter.
func (g *generator) addMethod(name string, f *ast.FuncType) {
	method, _ := reflect.TypeFor[front.Session]().MethodByName(name)
	request := fmt.Sprintf("Method: %q", name)
	var args []string
	textIsFree := true
	for _, group := range f.Params.List {
		for _, param := range group.Names {
			typ := types.ExprString(group.Type)
			if typ == "context.Context" {
				request += ", ctx: " + param.Name
				args = append(args, "ctx")
				continue
			}
			field := strings.ToUpper(param.Name[:1]) + param.Name[1:]
			fieldType := typ
			if textIsFree && method.Type.In(len(args)).Kind() == reflect.String {
				field = "Text"
				fieldType = "string"
				textIsFree = false
			}
			g.fields[field] = fieldType
			request += ", " + field + ": " + convert(param.Name, typ, fieldType)
			args = append(args, convert("r."+field, fieldType, typ))
		}
	}

	request = "request{" + request + "}"
	local := name + "(" + strings.Join(args, ", ") + ")"
	var stub, answer string
	switch results := method.Type.NumOut(); {
	case results == 0:
		stub = fmt.Sprintf("_ = r.do(%s)", request)
		answer = "s." + local
	case method.Type.Out(0) == reflect.TypeFor[error]():
		stub = fmt.Sprintf("return r.do(%s)", request)
		answer = "return nil, s." + local
	case results == 1:
		stub = fmt.Sprintf("return get[%s](r, %s)", types.ExprString(f.Results.List[0].Type), request)
		answer = "return s." + local + ", nil"
	default:
		stub = fmt.Sprintf("return call[%s](r, %s)", types.ExprString(f.Results.List[0].Type), request)
		answer = "return s." + local
	}
	fmt.Fprintf(&g.stubs, "func (r remote) %s%s { %s }\n\n", name, strings.TrimPrefix(types.ExprString(f), "func"), stub)
	fmt.Fprintf(&g.cases, "case %q:\n%s\n", name, answer)
}

func convert(value, from, to string) string {
	if from == to {
		return value
	}
	return to + "(" + value + ")"
}

// source returns the file, with those imports of the interface's file that it uses.
func (g *generator) source(interfaceFile *ast.File) []byte {
	var fields strings.Builder
	for _, name := range slices.Sorted(maps.Keys(g.fields)) {
		fmt.Fprintf(&fields, "%s %s `json:\"%s,omitzero\"`\n", name, g.fields[name], strings.ToLower(name))
	}
	var standard strings.Builder
	var own strings.Builder
	fmt.Fprintf(&own, "%q\n", reflect.TypeFor[front.Session]().PkgPath())
	for _, spec := range interfaceFile.Imports {
		switch imported := strings.Trim(spec.Path.Value, `"`); {
		case !strings.Contains(g.stubs.String(), path.Base(imported)+"."):
		case strings.Contains(imported, "."):
			own.WriteString(spec.Path.Value + "\n")
		default:
			standard.WriteString(spec.Path.Value + "\n")
		}
	}
	return fmt.Appendf(nil, remoteFile, standard.String()+"\n"+own.String(), &fields, &g.stubs, &g.cases)
}
