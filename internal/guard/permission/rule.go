package permission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/patch"
	"github.com/skiff/skiff/message"
)

// A Source is where a rule was written.
type Source struct {
	Name   string // the file or flag, for messages
	Anchor string // the folder that /p is relative to; if empty, the working folder
}

// A Rule allows, asks about or denies some calls.
type Rule struct {
	text     string
	behavior message.Behavior
	from     Source

	tool match.Wildcard // in lower case
	bare bool           // it covers every call of the tool

	// What the parentheses hold. A field can stand beside one of the others,
	// since Bash(a:b) may mean either.
	command *commandPattern
	path    *pathPattern
	domain  string
	field   string // of the input
	value   match.Wildcard
}

// String returns the rule as it was written.
func (r Rule) String() string { return r.text }

// The tools whose rules govern every call that has their kind of access.
const (
	bashTool  = "bash"
	readTool  = "read"
	editTool  = "edit"
	fetchTool = "webfetch"
)

// ParseRule reads a rule of the form Tool or Tool(specifier).
func ParseRule(text string, b message.Behavior, from Source) (Rule, error) {
	r := Rule{text: text, behavior: b, from: from}
	if err := r.parse(strings.TrimSpace(text)); err != nil {
		return Rule{}, fmt.Errorf("rule %q: %w", text, err)
	}
	return r, nil
}

func (r *Rule) parse(text string) error {
	if r.behavior != message.Allow && r.behavior != message.Ask && r.behavior != message.Deny {
		return fmt.Errorf("%q is not a behavior; use allow, ask or deny", r.behavior)
	}
	name, spec, hasSpec := strings.Cut(text, "(")
	spec, closed := strings.CutSuffix(spec, ")")
	name = strings.ToLower(strings.TrimSpace(name))
	spec = strings.TrimSpace(spec)
	switch {
	case !isName(strings.ReplaceAll(name, "*", "_")):
		return errors.New("it must start with a tool's name, as in Read or Bash(npm test *)")
	case hasSpec && !closed:
		return errors.New(`it must end with ")"; add one, or give each rule separately`)
	case hasSpec && spec == "":
		return errors.New("its parentheses are empty; fill them, or drop them to cover every call")
	}
	switch name { // former names
	case "task":
		name = "agent"
	case "killshell":
		name = "taskstop"
	}
	server, isMCP := strings.CutPrefix(name, "mcp__")
	server, _, hasTool := strings.Cut(server, "__")
	if r.behavior == message.Allow && strings.Contains(name, "*") && (!isMCP || !hasTool || strings.Contains(server, "*")) {
		return errors.New("an allow rule takes * in a name only after mcp__server__; name each tool or server")
	}
	if isMCP && !hasTool && !strings.HasSuffix(name, "*") {
		name += "__*"
	}
	r.tool = match.Stars(name)
	r.bare = !hasSpec || spec == "*"
	if r.bare {
		return nil
	}
	return r.parseSpec(name, spec)
}

func (r *Rule) parseSpec(name, spec string) (err error) {
	field, value, hasField := strings.Cut(spec, ":")
	field, value = strings.TrimSpace(field), strings.TrimSpace(value)
	if hasField && isName(field) && !strings.HasPrefix(value, "//") && r.behavior != message.Allow && (name != bashTool || value != "*") {
		r.field, r.value = field, match.Stars(value)
	}
	switch name {
	case bashTool:
		r.command, err = parseCommandPattern(spec)
	case readTool, "grep", "glob":
		r.path, err = parsePathPattern(spec, r.behavior, false)
	case editTool, "write", "multiedit", "notebookedit", patch.Name:
		r.path, err = parsePathPattern(spec, r.behavior, true)
	case fetchTool:
		if hasField && strings.EqualFold(field, "domain") {
			r.field = ""
			r.domain, err = parseDomain(value)
		} else if r.field == "" {
			err = errors.New("it must name a host, as in WebFetch(domain:example.com)")
		}
	case "agent", "skill":
		// A skill's name may hold a colon, but no input has a plugin's name for a field.
		if name == "agent" && !slices.Contains([]string{"subagent_type", "model", "isolation", "run_in_background"}, r.field) {
			r.field, r.value = "subagent_type", match.Stars(strings.ToLower(spec))
		} else if name == "skill" && r.field != "skill" && r.field != "args" {
			spec = strings.TrimSuffix(strings.TrimPrefix(spec, "/"), " *")
			r.field, r.value = "skill", match.Stars(strings.ToLower(spec))
		}
	default:
		if r.field == "" {
			err = errors.New("this tool takes no specifier, other than parameter:value in a deny or ask rule; drop the parentheses")
		}
	}
	return err
}

func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && c != '-'
	})
}

// names reports whether the rule covers a call of a tool, whatever that touches.
func (r *Rule) names(tool string, input []byte) bool {
	if !r.tool.Matches(tool) {
		return false
	}
	if r.bare {
		return true
	}
	// Decoders take a key in any letter case, and differ on which of two counts.
	some, all := false, true
	gjson.ParseBytes(input).ForEach(func(key, value gjson.Result) bool {
		if strings.EqualFold(key.Str, r.field) {
			text := value.String()
			matches := r.value.Matches(text)
			if r.field == "skill" || r.field == "subagent_type" { // which are found in any letter case
				matches = matches || r.value.Matches(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "/")))
			}
			some, all = some || matches, all && matches
		}
		return true
	})
	return some && (all || r.behavior != message.Allow)
}

func (r *Rule) decision(part string) message.Decision {
	reason := "a rule allows this"
	switch r.behavior {
	case message.Deny:
		reason = "a rule denies this"
	case message.Ask:
		reason = "a rule says to ask about this"
	}
	return message.Decision{
		Behavior: r.behavior, Reason: reason, Part: part,
		Rule: r.text, Source: r.from.Name, UserOnly: r.behavior == message.Ask,
	}
}
