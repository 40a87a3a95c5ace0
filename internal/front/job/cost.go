package job

import (
	"sync"

	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/message"
)

// A costMeter adds up what a job has cost. A session's totals cover only one
// conversation, which an attached user can clear or leave for another.
type costMeter struct {
	before float64 // what the job had cost when this process began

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
