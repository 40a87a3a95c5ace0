package shellscan

import (
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// evaluate returns the value of plain arithmetic on small decimal numbers, on which
// every shell agrees.
func evaluate(expr syntax.ArithmExpr) (n int64, ok bool) {
	switch e := expr.(type) {
	case *syntax.Word:
		n, err := strconv.ParseInt(e.Lit(), 10, 32)
		return n, err == nil && strconv.FormatInt(n, 10) == e.Lit() // 010 is octal to some
	case *syntax.ParenArithm:
		return evaluate(e.X)
	case *syntax.BinaryArithm:
		x, okX := evaluate(e.X)
		y, okY := evaluate(e.Y)
		switch {
		case !okX || !okY:
			return 0, false
		case e.Op == syntax.Add:
			n = x + y
		case e.Op == syntax.Sub:
			n = x - y
		case e.Op == syntax.Mul:
			n = x * y
		case e.Op == syntax.Quo && y != 0:
			n = x / y
		default:
			return 0, false
		}
		return n, n == int64(int32(n))
	}
	return 0, false
}
