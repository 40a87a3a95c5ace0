package endpoint

import "time"

// The limits on a response that is not a stream.
const (
	PageBytes = 64 << 10
	PageTime  = 5 * time.Second
)
