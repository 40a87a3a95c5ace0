package skiff_test

import (
	"context"
	"fmt"
	"iter"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// A tirelessModel calls Dump in reply after reply, and costs next to no time.
type tirelessModel struct {
	left   int // calls before it stops
	calls  int
	output int // tokens that each call brings
}

func (*tirelessModel) Name() string { return "tireless" }

func (m *tirelessModel) Stream(_ context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	block := message.Text("<summary>Done.</summary>")
	if !asksForSummary(req) && m.left > 0 {
		m.left, m.calls = m.left-1, m.calls+1
		block = call("Dump", input{"n": m.calls, "tokens": m.output})
		block.CallID = fmt.Sprint("call_", m.calls)
	}
	return func(yield func(message.Delta, error) bool) {
		_ = yield(message.Delta{Type: message.BlockEnd, Block: &block}, nil) && yield(message.Delta{Type: message.ReplyEnd, Reply: &message.Reply{}}, nil)
	}
}

// BenchmarkRound shows skiff's own time for a round, edit points included, in a
// conversation that already has so many. It should not grow with them.
func BenchmarkRound(b *testing.B) {
	const timed = 500 // rounds, enough to take in several edit points
	for _, earlier := range []int{100, 3000} {
		b.Run(fmt.Sprint("after=", earlier), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				model := &tirelessModel{output: 500}
				opts := skiff.Options{
					Dir: b.TempDir(), Env: []string{"HOME=" + b.TempDir()},
					Provider: model, Tools: []tool.Tool{dump()}, SystemPrompt: new("Work."),
				}
				opts.SetManagedDir(b.TempDir())
				session, err := skiff.New(opts)
				if err != nil {
					b.Fatal(err)
				}
				runRounds(b, session, model, earlier)
				b.StartTimer()
				runRounds(b, session, model, timed)
				if err := session.Close(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*timed), "µs/round")
		})
	}
}

func runRounds(b *testing.B, session *skiff.Session, model *tirelessModel, rounds int) {
	model.left = rounds
	for e, err := range session.Run(b.Context(), "go") {
		if err != nil || e.Result != nil && e.Result.Rounds != rounds+1 {
			b.Fatalf("%v: %+v", err, e.Result)
		}
	}
}
