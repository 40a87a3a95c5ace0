package plain

const (
	leastLaps      = 4
	leastLoopBytes = 1000
	maxLapBytes    = 2000
)

// EndsInLoop reports whether text ends in at least four copies of one passage, which
// together have at least 1,000 bytes. A model that has written that seldom stops.
func EndsInLoop(text string) bool {
	for lap := 1; lap <= maxLapBytes; lap++ {
		length := max(leastLaps*lap, leastLoopBytes)
		if length > len(text) {
			return false
		}
		tail := text[len(text)-length:]
		if tail[lap:] == tail[:length-lap] {
			return true
		}
	}
	return false
}
