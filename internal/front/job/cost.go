package job

import (
	"sync"

	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/message"
)

// A costMeter is what a job has cost. A session's totals would not do: they are those of
// one conversation, which whoever is attached can clear or leave for another.
type costMeter struct {
	before float64 // this process began

	mu     sync.Mutex
	ledger cost.Ledger
}

func (b *costMeter) observe(e message.Event) {
	if e.Type == message.MessageAdded {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.ledger.Add(*e.Message)
	}
}

func (b *costMeter) usd() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.before + b.ledger.Totals().Cost.USD
}
