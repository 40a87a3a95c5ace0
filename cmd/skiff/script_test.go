//go:build linux || darwin

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"skiff": main}) }

// TestScripts runs the sessions in testdata. Beside testscript's own commands
// they have those below, each described at its function.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, isolated(env.WorkDir)...)
			env.Values[modelKey{}] = new(model)
			startCollector(env)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model":   command(1, cmdModel),
			"request": command(0, cmdRequest),
			"metrics": command(0, cmdMetrics),
			"exits":   command(2, cmdExits),
			"refuses": command(2, cmdRefuses),
			"shape":   command(1, cmdShape),
		},
	})
}

// isolated returns all the variables that skiff gets in a test.
func isolated(dir string) []string {
	return []string{
		"HOME=" + filepath.Join(dir, "home"),
		"SKIFF_DISABLE_LOCAL_DISCOVERY=1",
		"PATH=" + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0", // else each run under -race takes a second more
	}
}

func command(leastArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("this command takes no !, and needs %d arguments", leastArgs)
		}
		run(ts, args)
	}
}

// exits CODE PROGRAM [ARG...] is exec, for one exit code.
func cmdExits(ts *testscript.TestScript, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// refuses PATTERN PROGRAM [ARG...] wants exit code 1, no output, and one line on
// standard error that matches.
func cmdRefuses(ts *testscript.TestScript, args []string) {
	cmdExits(ts, append([]string{"1"}, args[1:]...))
	pattern, err := regexp.Compile(`^skiff: .*(?:` + args[0] + `).*\n$`)
	ts.Check(err)
	if ts.ReadFile("stdout") != "" || !pattern.MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("want nothing but one line on stderr that matches %#q", args[0])
	}
}

// shape FILE wants each line of stdout to be JSON that [fits] the next value in FILE.
func cmdShape(ts *testscript.TestScript, args []string) {
	wanted := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0])))
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		var got, want any
		ts.Check(json.Unmarshal([]byte(line), &got))
		if err := wanted.Decode(&want); errors.Is(err, io.EOF) {
			ts.Fatalf("a line too many: %s", line)
		} else {
			ts.Check(err)
		}
		if err := fits(got, want); err != nil {
			ts.Fatalf("%v\nin %s", err, line)
		}
	}
	if wanted.More() {
		ts.Fatalf("stdout has fewer values than %s", args[0])
	}
}

// fits compares JSON values. An object may have further fields, and "<string>",
// "<number>", "<list>" and "<absent>" stand for what they say.
func fits(got, want any) error {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for name := range want {
				field, present := got[name]
				if !present {
					field = "<absent>"
				}
				if err := fits(field, want[name]); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return nil
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if err := fits(got[i], want[i]); err != nil {
					return fmt.Errorf("%d: %w", i, err)
				}
			}
			return nil
		}
	default:
		text, _ := got.(string)
		_, isNumber := got.(float64)
		_, isList := got.([]any)
		isString := text != "" && text != "<absent>"
		if got == want || want == "<number>" && isNumber || want == "<list>" && isList || want == "<string>" && isString {
			return nil
		}
	}
	return fmt.Errorf("got %v, want %v", got, want)
}
