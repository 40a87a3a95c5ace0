package styled

import "fmt"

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
