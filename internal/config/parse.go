package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"

	"github.com/skiff/skiff/internal/textfile"
)

const (
	maxFileKB = 1024
	// maxBrackets bounds how deep the parser can recurse.
	maxBrackets = 20_000
)

// A document is a parsed settings file.
type document struct {
	file
	name string
	text string
	root hujson.Value
}

func (f file) parse() (*document, error) {
	doc := &document{file: f, name: printable(cmp.Or(f.path, "--settings")), text: f.inline}
	var err error
	if f.path != "" {
		doc.text, err = textfile.Read(f.path, maxFileKB)
	}
	if err == nil {
		doc.root, err = parseObject(doc.text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings in %s: %w", doc.name, err)
	}
	return doc, nil
}

func parseObject(text string) (hujson.Value, error) {
	if strings.Count(text, "{")+strings.Count(text, "[") > maxBrackets {
		return hujson.Value{}, fmt.Errorf("more than %d objects and lists; remove some", maxBrackets)
	}
	// The parser needs a newline to end a comment.
	text = strings.TrimSuffix(text, "\n") + "\n"
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		// This parses only if text has nothing but space and comments.
		if empty, err := hujson.Parse([]byte("{}" + text)); err == nil {
			return empty, nil
		}
		return root, syntaxError(text, err)
	}
	if root.Value.Kind() != '{' {
		return root, fmt.Errorf(`line %d: not a JSON object; write it like {"model": "sonnet"}`, lineOf(text, root))
	}
	return root, nil
}

func syntaxError(text string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		last := 1 + strings.Count(strings.TrimRight(text, " \t\n"), "\n")
		return fmt.Errorf("line %d: the text ends with something left open; correct the JSON there", last)
	}
	cause := strings.TrimPrefix(err.Error(), "hujson: ")
	// The parser quotes the literal, which may be a key and may span lines.
	if place, _, ok := strings.Cut(cause, "invalid literal"); ok {
		return errors.New(place + `invalid value; put text in double quotes on one line, and write \ as \\`)
	}
	return errors.New(cause + "; correct the JSON there")
}

func lineOf(text string, v hujson.Value) int {
	return 1 + strings.Count(text[:v.StartOffset], "\n")
}

// printable makes text safe to show on one line of a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
