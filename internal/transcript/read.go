package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// maxRowBytes is several times the largest request that any service takes.
const maxRowBytes = 256 << 20

// Findings are what a reading of a log learnt besides its records.
type Findings struct {
	// Damaged counts the unreadable rows that the user has not been told of.
	Damaged int

	hasHeader bool
	lastID    string
}

// Read calls yield with each whole record in r until it returns false. It
// passes over damaged rows, as a crash or a full disk leaves them.
func Read(r io.Reader, yield func(Record) bool) (Findings, error) {
	var found Findings
	lines := scanRows(r)
	for lines.Scan() {
		var row row
		err := json.Unmarshal(lines.Bytes(), &row)
		if row.Type == headerType && row.Format > Format { // whose other keys may not fit ours
			return found, fmt.Errorf("the transcript has format %d and this skiff reads up to %d; upgrade skiff", row.Format, Format)
		}
		if err != nil {
			found.Damaged++
			continue
		}
		found.hasHeader = found.hasHeader || row.Type == headerType
		record, ok := row.record()
		if !ok {
			continue
		}
		found.lastID = record.ID
		if record.Topic == TopicDamage {
			found.Damaged = 0
		}
		if !yield(record) {
			break
		}
	}
	return found, lines.Err()
}

// scanRows yields the lines that are not blank. A NUL ends a line too: a crash
// can leave a run of them in front of a whole row.
func scanRows(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxRowBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		rest := bytes.TrimLeft(data, "\x00\n\r \t\ufeff")
		skipped := len(data) - len(rest)
		line, _, ended := bytes.Cut(rest, []byte{'\n'})
		line, _, torn := bytes.Cut(line, []byte{0})
		if len(line) == 0 || !ended && !torn && !atEOF {
			return skipped, nil, nil
		}
		return skipped + len(line), line, nil
	})
	return lines
}
