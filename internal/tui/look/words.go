package look

import (
	"fmt"
	"path/filepath"
)

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Tokens returns a number such as "950", "62k" or "1.05M".
func Tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_500:
		return fmt.Sprintf("%dk", (n+500)/1000)
	}
	return fmt.Sprintf("%.3gM", float64(n)/1e6)
}

// Shorten returns a path as it is from dir or else from home, if it is in one. Either
// may be empty. The result is no safer than the path.
func Shorten(path, dir, home string) string {
	for _, base := range [][2]string{{dir, ""}, {home, "~"}} {
		if rel, err := filepath.Rel(base[0], path); base[0] != "" && err == nil && filepath.IsLocal(rel) {
			return filepath.Join(base[1], rel)
		}
	}
	return path
}
