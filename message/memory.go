package message

// The topics of the messages that memory leaves.
const (
	TopicPrefetch      = "prefetch"             // an attachment: a memory or a skill that fits the prompt
	TopicExtraction    = "memory_extraction"    // a system message with the cost of a request
	TopicConsolidation = "memory_consolidation" // likewise
	TopicHint          = "template_hint"        // a system message: the user was told of a saved command
)

// MemoryTotals is memory's part of [Totals].
type MemoryTotals struct {
	Extraction    Cost `json:"extraction"`    // the cost of noting things after turns
	Consolidation Cost `json:"consolidation"` // the cost of tidying the notes
	Prefetched    int  `json:"prefetched"`    // how many memories and skills were attached
	Hints         int  `json:"hints"`         // how many saved commands were pointed out
}
