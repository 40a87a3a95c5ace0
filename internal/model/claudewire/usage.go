package claudewire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
)

const maxPasses = 1000

// usage is the service's count of a reply.
type usage struct {
	tokens
	Iterations []iteration `json:"iterations"`
	Server     struct {
		Searches int32 `json:"web_search_requests"`
	} `json:"server_tool_use"`

	// askedForHour means that the request's cache markers had a lifetime of an hour.
	askedForHour bool
}

type iteration struct {
	tokens
	Type  string `json:"type"`
	Model string `json:"model"`
}

type tokens struct {
	Input      int32 `json:"input_tokens"`
	Output     int32 `json:"output_tokens"`
	CacheWrite int32 `json:"cache_creation_input_tokens"`
	CacheRead  int32 `json:"cache_read_input_tokens"`
	Writes     struct {
		Minutes int32 `json:"ephemeral_5m_input_tokens"`
		Hour    int32 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// update overwrites the fields that data has, since each count is a total.
func (u *usage) update(data json.RawMessage) error {
	if data == nil {
		return nil
	}
	switch passes := gjson.GetBytes(data, "iterations.#").Int(); {
	case passes > maxPasses:
		return fmt.Errorf("there are over %d iterations", maxPasses)
	case passes > 0:
		u.Iterations = nil // Otherwise Unmarshal would merge the new ones into the old.
	}
	return json.Unmarshal(data, u)
}

// final returns the usage of the pass that wrote the reply, and every pass if
// the bill is for more than that.
func (u *usage) final(model string) (last message.Usage, passes []message.Pass) {
	last = u.counts(u.askedForHour)
	for _, it := range u.Iterations {
		passes = append(passes, message.Pass{Model: it.Model, Usage: it.counts(u.askedForHour)})
		// The top level adds these up, which overstates the context.
		if len(u.Iterations) > 1 && (it.Type == "message" || it.Type == "fallback_message") {
			last = it.counts(u.askedForHour)
		}
	}
	if len(passes) == 1 && passes[0].Usage == last && cmp.Or(passes[0].Model, model) == model {
		passes = nil
	}
	// Searches are counted for the whole reply, but passes replace it on the bill.
	last.WebSearches = int(max(u.Server.Searches, 0))
	if passes != nil {
		passes[len(passes)-1].Usage.WebSearches = last.WebSearches
	}
	return last, passes
}

// statedCharge returns the cost of a whole reply that the usage of an event states, or
// nil. LiteLLM prices that event alone, which on some services counts only the output.
func statedCharge(usage json.RawMessage, header http.Header) *float64 {
	if header.Get("X-Litellm-Version") != "" && gjson.GetBytes(usage, "input_tokens").Type != gjson.Number {
		return nil
	}
	return wire.UsageCharge(usage)
}

func (t tokens) counts(askedForHour bool) message.Usage {
	// Gateways may leave out how the writes divide, and then they are as they were asked for.
	if askedForHour && t.Writes.Hour == 0 && t.Writes.Minutes == 0 {
		t.Writes.Hour = t.CacheWrite
	}
	count := func(n int32) int { return int(max(n, 0)) }
	return message.Usage{
		Input:          count(t.Input),
		Output:         count(t.Output),
		CacheWrite:     count(t.CacheWrite),
		CacheRead:      count(t.CacheRead),
		CacheWriteHour: count(min(t.Writes.Hour, t.CacheWrite)),
	}
}
