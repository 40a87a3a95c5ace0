package plain_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/plain"
)

func TestEndsInLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) (text string) {
		for range n {
			text += fmt.Sprint(random.IntN(1000), " ")
		}
		return text
	}
	for range 50 {
		opening := words(random.IntN(400))
		passage := words(1 + random.IntN(300))
		loop := strings.Repeat(passage, max(4, plain.LoopBytes/len(passage)+1)) + passage[:random.IntN(len(passage))]
		if !plain.EndsInLoop(opening+loop, plain.LoopBytes) {
			t.Errorf("missed a loop of %q", passage)
		}
		if plain.EndsInLoop(opening+passage+passage, plain.LoopBytes) || plain.EndsInLoop(loop+"The end.", plain.LoopBytes) {
			t.Errorf("found a loop of %q", passage)
		}
	}
}
