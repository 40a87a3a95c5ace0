package plain

// LoopBytes is the length of repeated text after which a model seldom stops by itself.
const LoopBytes = 1000

// EndsInLoop reports whether text ends in at least four copies of one passage, which
// together have at least the given length.
func EndsInLoop(text string, least int) bool {
	const leastCopies, longestPassage = 4, 2000
	for passage := 1; passage <= longestPassage; passage++ {
		length := max(leastCopies*passage, least)
		if length > len(text) {
			return false
		}
		tail := text[len(text)-length:]
		if tail[passage:] == tail[:length-passage] {
			return true
		}
	}
	return false
}
