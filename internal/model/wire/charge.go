package wire

import (
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

// maxCharge is far beyond any one request, in US dollars.
const maxCharge = 1e6

// ticksPerDollar is the unit of xAI's costs.
const ticksPerDollar = 1e10

// UsageCharge returns the cost that a reply's usage object states, or nil.
func UsageCharge(usage []byte) *float64 {
	get := func(path string) gjson.Result { return gjson.GetBytes(usage, path) }
	cost := get("cost")
	ownKey := get("is_byok")
	switch {
	case ownKey.Bool():
		// With the user's own key, OpenRouter's cost is only its fee.
		upstream := get("cost_details.upstream_inference_cost")
		if upstream.Type != gjson.Number {
			return nil
		}
		return plausible(cost.Num + upstream.Num)
	case ownKey.Exists() && cost.Type == gjson.Number && cost.Num == 0:
		return new(0.0) // OpenRouter has models that are free.
	case cost.Exists():
		return plausible(cost.Num)
	}
	return plausible(get("cost_in_usd_ticks").Num / ticksPerDollar)
}

// HeaderCharge returns the cost that a response's header states, or nil.
func HeaderCharge(header http.Header) *float64 {
	usd, _ := strconv.ParseFloat(header.Get("X-Litellm-Response-Cost"), 64)
	return plausible(usd)
}

// plausible returns nil for zero, which is what LiteLLM states when it has no price,
// and in the header of a stream, before it knows the cost.
func plausible(usd float64) *float64 {
	if usd > 0 && usd <= maxCharge {
		return &usd
	}
	return nil
}
