package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/skiff/skiff/internal/base/textfile"
)

// isSubstitution reports whether a flag's value is what a shell makes of <(command).
func isSubstitution(value string) bool {
	return path.Dir(value) == "/dev/fd" || path.Dir(value) == "/proc/self/fd"
}

// readSubstitution is [textfile.Read] for a pipe, which that function refuses.
func readSubstitution(name string, limitKB int) (string, error) {
	pipe, err := os.Open(name)
	if err != nil {
		return "", textfile.Explain(err)
	}
	defer pipe.Close()
	data, err := io.ReadAll(io.LimitReader(pipe, int64(limitKB)<<10+1))
	switch {
	case len(data) > limitKB<<10:
		err = fmt.Errorf("larger than %d KB; shorten it", limitKB)
	case err == nil && len(data) == 0:
		err = errors.New("nothing came; check the command in <(…)")
	}
	return strings.TrimPrefix(string(data), textfile.ByteOrderMark), err
}

// substitutedJSON turns a substitution into the JSON itself, since a session may read
// a file more than once. It returns any other value as it is.
func substitutedJSON(value string) (string, error) {
	if !isSubstitution(value) {
		return value, nil
	}
	text, err := readSubstitution(value, maxFlagFileKB)
	if err == nil && !strings.Contains(text, "{") {
		err = errors.New("not a JSON object; check the command in <(…)")
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", value, err)
	}
	return text, nil
}
