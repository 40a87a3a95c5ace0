package transcript

import "encoding/json"

// An author is the program that wrote a file.
type author int

const (
	byNobody author = iota // it has no readable row, as when a crash tore the first
	bySkiff
	byAnother
)

// authorOf goes by the first readable row. That is the header or, if damage has taken
// it, a row with skiff's key.
func authorOf(path string) (by author) {
	eachLine(path, func(line []byte) bool {
		var first struct {
			Type  string
			Skiff *struct{}
		}
		switch {
		case json.Unmarshal(line, &first) != nil:
		case first.Type == headerType || first.Skiff != nil:
			by = bySkiff
		default:
			by = byAnother
		}
		return by == byNobody
	})
	return by
}

// IsForeign reports whether another program wrote the file at path. Wherever it lies,
// it can be imported but never opened.
func IsForeign(path string) bool { return authorOf(path) == byAnother }
