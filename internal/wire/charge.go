package wire

import (
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

// maxCharge is far beyond any one request, in US dollars.
const maxCharge = 1e6

// UsageCharge returns the cost that a reply's usage object states, or nil.
func UsageCharge(usage []byte) *float64 {
	cost := gjson.GetBytes(usage, "cost")
	if cost.Type != gjson.Number {
		return nil
	}
	usd := cost.Num
	// With the user's own key, OpenRouter's cost is only its fee.
	if gjson.GetBytes(usage, "is_byok").Bool() {
		usd += gjson.GetBytes(usage, "cost_details.upstream_inference_cost").Num
	}
	if usd < 0 || usd > maxCharge {
		return nil
	}
	return &usd
}

// HeaderCharge returns the cost that a response's header states, or nil. Zero states
// nothing, since the header of a stream is written before its cost is known.
func HeaderCharge(header http.Header) *float64 {
	usd, err := strconv.ParseFloat(header.Get("X-Litellm-Response-Cost"), 64)
	if err == nil && usd > 0 && usd <= maxCharge {
		return &usd
	}
	return nil
}
