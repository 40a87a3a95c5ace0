//go:build linux || darwin

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

// A model is the server that a script started last.
type model struct{ *modeltest.Server }

type modelKey struct{}

// model FILE starts a server that plays FILE, and points skiff at it. The script
// fails if the server gets an invalid request, or one too many.
func cmdModel(ts *testscript.TestScript, args []string) {
	steps, err := parseSteps(ts.ReadFile(args[0]))
	ts.Check(err)
	server := modeltest.New(steps...)
	ts.Defer(func() { ts.Check(server.Close()) })
	ts.Value(modelKey{}).(*model).Server = server
	for _, variable := range server.Env() {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// parseSteps reads a reply from each line:
//
//	say TEXT
//	think TEXT
//	call TOOL JSON
//	fail STATUS TYPE TEXT
//
// A line that starts with "+ " adds to the reply before it, and the line "..."
// repeats that reply for ever. TEXT may be a quoted Go string.
func parseSteps(script string) (steps []modeltest.Step, err error) {
	var reply modeltest.Reply
	for line := range strings.Lines(script) {
		line, adds := strings.CutPrefix(strings.TrimSpace(line), "+ ")
		switch {
		case line == "":
			continue
		case line == "...":
			return append(steps, modeltest.Forever(reply)), nil
		case !adds || steps == nil:
			reply, steps = modeltest.Reply{}, append(steps, nil)
		}
		verb, rest, _ := strings.Cut(line, " ")
		first, more, _ := strings.Cut(rest, " ")
		switch verb {
		case "say":
			reply.Content = append(reply.Content, message.Text(unquote(rest)))
		case "think":
			reply.Content = append(reply.Content, modeltest.Think(unquote(rest)))
		case "call":
			reply.Content = append(reply.Content, modeltest.Call(first, more))
		case "fail":
			kind, text, _ := strings.Cut(more, " ")
			reply.ErrorType, reply.ErrorText = kind, unquote(text)
			if reply.Status, err = strconv.Atoi(first); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("unknown step %q", line)
		}
		steps[len(steps)-1] = reply
	}
	return steps, nil
}

func unquote(text string) string {
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted
	}
	return text
}

// request [-json|-header] [N] prints the Nth request that the server got, or the last.
// With -json that is its body, and with -header its header. Otherwise each part is
// a labelled line, in which line breaks are written \n.
func cmdRequest(ts *testscript.TestScript, args []string) {
	requests := ts.Value(modelKey{}).(*model).Requests()
	n := len(requests)
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			n, _ = strconv.Atoi(arg)
		}
	}
	if n < 1 || n > len(requests) {
		ts.Fatalf("no such request among the %d so far", len(requests))
	}
	r := requests[n-1]
	if slices.Contains(args, "-json") {
		fmt.Fprintf(ts.Stdout(), "%s\n", r.Body)
		return
	}
	if slices.Contains(args, "-header") {
		ts.Check(r.Header.Write(ts.Stdout()))
		return
	}
	show := func(label, text string) {
		fmt.Fprintf(ts.Stdout(), "%s: %s\n", label, strings.ReplaceAll(text, "\n", `\n`))
	}
	show("number", strconv.Itoa(n))
	show("model", r.Model)
	show("tools", strings.Join(r.ToolNames(), " "))
	for _, part := range r.System {
		show("system", part)
	}
	for _, m := range r.Messages {
		for _, b := range m.Content {
			switch {
			case b.Type == message.ToolUseBlock:
				show("call", b.Name+" "+string(b.Input))
			case b.Type == message.ToolResultBlock && b.IsError:
				show("error", b.Content.Text())
			case b.Type == message.ToolResultBlock:
				show("result", b.Content.Text())
			default:
				show(string(m.Role), b.Text)
			}
		}
	}
}
