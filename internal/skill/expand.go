package skill

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/plain"
)

const maxPromptMB = 4

// Expand returns the skill's prompt for a call: with its placeholders filled in,
// and each !`command` replaced by its output. Neither the arguments nor that
// output are searched for placeholders or commands.
func (s *Skill) Expand(ctx context.Context, call Call) (string, error) {
	body, err := s.body()
	if err != nil {
		return "", err
	}
	v := &values{
		vars:      map[string]string{"CLAUDE_SESSION_ID": call.SessionID, "CLAUDE_PROJECT_DIR": call.ProjectDir},
		arguments: &arguments{raw: strings.TrimSpace(call.Arguments), words: splitWords(call.Arguments), names: s.named},
	}
	maps.Copy(v.vars, s.Env)
	if len(body)+strings.Count(body, "$")*len(call.Arguments) > 16*maxPromptMB<<20 || len(call.Arguments) > maxPromptMB<<20 {
		return "", fmt.Errorf("/%s: the arguments are too long; put them in a file and name that", s.Name)
	}

	// Nothing runs until every command is known to be safe.
	all := pieces(body)
	for i, p := range all {
		if !p.command {
			all[i].text = v.prose(p.text)
		} else if why := s.noShell(call); why != nil {
			all[i] = piece{text: fmt.Sprintf("[`%s` was not run: %v]", p.text, why)}
		} else if all[i].text, err = v.command(p.text); err != nil {
			return "", fmt.Errorf("/%s: cannot run `%s`: %w", s.Name, plain.Clip(oneLine(p.text), 120), err)
		}
	}
	var out strings.Builder
	if strings.EqualFold(filepath.Base(s.Path), "SKILL.md") {
		fmt.Fprintf(&out, "This skill's files are in %s\n\n", filepath.Dir(s.Path))
	}
	for _, p := range all {
		if !p.command {
			out.WriteString(p.text)
			continue
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		output, err := call.Run(ctx, p.text)
		if err != nil {
			return "", fmt.Errorf("/%s: `%s`: %w", s.Name, plain.Clip(oneLine(p.text), 120), err)
		}
		out.WriteString(strings.TrimRight(output, "\n"))
	}
	if v.raw != "" && !v.used {
		out.WriteString("\n\nARGUMENTS: " + v.raw)
	}
	return out.String(), nil
}

// noShell says why the skill's commands do not run, or returns nil.
func (s *Skill) noShell(call Call) error {
	switch {
	case s.from.cfg.DisableSkillShellExecution:
		return errors.New("disableSkillShellExecution is set")
	case call.Run == nil:
		return errors.New("there is no shell here")
	}
	return s.from.distrust()
}

// A piece of a skill's body is prose or a shell command.
type piece struct {
	text    string
	command bool
}

// pieces finds each !`command` that starts a word, and each block fenced by ```!.
func pieces(body string) (all []piece) {
	done := 0
	for at := 0; ; {
		i := strings.IndexByte(body[at:], '!')
		if i < 0 {
			return append(all, piece{text: body[done:]})
		}
		before, after := body[done:at+i], body[at+i+1:]
		at += i + 1
		var command, rest string
		var found bool
		switch {
		case strings.HasSuffix(before, "```") && strings.HasPrefix(strings.TrimLeft(after, " \t"), "\n") && startsWord(body, at-len("```!")):
			before = strings.TrimSuffix(before, "```")
			command, rest, found = strings.Cut(after, "```")
		case strings.HasPrefix(after, "`") && startsWord(body, at-1):
			command, rest, found = strings.Cut(after[1:], "`")
		}
		if command = strings.TrimSpace(command); found && command != "" {
			all = append(all, piece{text: before}, piece{command, true})
			at = len(body) - len(rest)
			done = at
		}
	}
}

func startsWord(text string, at int) bool {
	last, _ := utf8.DecodeLastRuneInString(text[:at])
	return at == 0 || unicode.IsSpace(last)
}

// values are what placeholders stand for.
type values struct {
	vars       map[string]string // for ${NAME}
	*arguments                   // nil where there can be none
}

type arguments struct {
	raw          string
	words, names []string
	used         bool
}

// A slot is a placeholder in a text.
type slot struct {
	start, end int
	value      string
	argument   bool // the value comes from the user or the model
	all        bool // it is $ARGUMENTS
}

// slots finds the placeholders in text that have a value, escaped ones included.
func (v *values) slots(text string) (slots []slot) {
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '$')
		if i < 0 {
			return slots
		}
		at += i + 1
		if s, size := v.slot(text[at:]); size > 0 {
			s.start, s.end = at-1, at+size
			slots, at = append(slots, s), s.end
		}
	}
}

// slot reads what follows a $. The size is 0 if that is no placeholder.
func (v *values) slot(text string) (s slot, size int) {
	name := leadingName(text)
	if inner, ok := strings.CutPrefix(text, "{"); ok {
		if name = leadingName(inner); !strings.HasPrefix(inner[len(name):], "}") {
			return slot{}, 0
		}
		if value, ok := v.vars[name]; ok {
			return slot{value: value}, len(name) + 2
		}
		if name != "ARGUMENTS" {
			return slot{}, 0
		}
		size = 2
	}
	if v.arguments == nil || name == "" {
		return slot{}, 0
	}
	size += len(name)
	if value, ok := v.vars[name]; ok { // a skill's commands do not find these in their environment
		return slot{value: value}, size
	}
	if n := slices.Index(v.names, name); n >= 0 {
		if n < len(v.words) {
			s.value = v.words[n]
		}
		s.argument = true
		return s, size
	}
	if name == "ARGUMENTS" {
		inner, indexed := strings.CutPrefix(text[size:], "[")
		if name = leadingName(inner); !indexed || !isNumber(name) || !strings.HasPrefix(inner[len(name):], "]") {
			return slot{value: v.raw, argument: true, all: true}, size
		}
		size += len(name) + 2
	}
	if n, err := strconv.Atoi(name); err == nil && n < len(v.words) {
		return slot{value: v.words[n], argument: true}, size
	}
	return slot{}, 0
}

func (s slot) escaped(text string) bool { return s.start > 0 && text[s.start-1] == '\\' }

// prose fills in text that no shell will read.
func (v *values) prose(text string) string {
	var out strings.Builder
	done := 0
	for _, s := range v.slots(text) {
		if s.escaped(text) {
			out.WriteString(text[done:s.start-1] + text[s.start:s.end])
		} else {
			out.WriteString(text[done:s.start] + s.value)
			v.use(s)
		}
		done = s.end
	}
	return out.String() + text[done:]
}

func (v *values) use(s slot) {
	if s.argument {
		v.used = true
	}
}

// substitute replaces each ${NAME} of vars in text.
func substitute(text string, vars map[string]string) string {
	return (&values{vars: vars}).prose(text)
}

// splitWords divides text as a shell would, but expands nothing. If a quote is
// left open, as in "don't", quotes are ordinary characters.
func splitWords(text string) (words []string) {
	var (
		word    []byte
		started bool
		quote   byte
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if started {
				words = append(words, string(word))
			}
			word, started = word[:0], false
			continue
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(text) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", text[i+1]) >= 0):
			i++
			word = append(word, text[i])
		default:
			word = append(word, c)
		}
		started = true
	}
	if quote != 0 {
		return strings.Fields(text)
	}
	if started {
		words = append(words, string(word))
	}
	return words
}

func leadingName(text string) string {
	n := 0
	for n < len(text) && isNameByte(text[n]) {
		n++
	}
	return text[:n]
}

func isNameByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
