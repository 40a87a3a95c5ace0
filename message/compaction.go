package message

// The topics of the system messages that carry a [Compaction].
const (
	TopicCompactBoundary = "compact_boundary" // a summary replaced the oldest part
	TopicHistoryEdit     = "history_edit"     // any lesser change
)

// A Compaction says how the model's view of a conversation was made smaller.
// The transcript still has everything.
type Compaction struct {
	// Manual means that the user asked for it.
	Manual bool    `json:"manual,omitempty"`
	Layers []Layer `json:"layers"` // those that acted
	// TokensBefore and TokensAfter are sizes of the context.
	TokensBefore int `json:"tokens_before"`
	TokensAfter  int `json:"tokens_after"`
}

// A Layer is one way of making room in the context.
type Layer string

// The layers, cheapest first.
const (
	Snip         Layer = "snip"         // superseded exchanges were dropped
	Microcompact Layer = "microcompact" // old results and inputs became stubs
	Collapse     Layer = "collapse"     // a summary from the background replaced the oldest span
	Autocompact  Layer = "autocompact"  // a fresh summary replaced all but the tail
)
