//go:build !linux

package sandbox

// RunHelper has work to do only on Linux.
func RunHelper([]string) int { return 2 }

// Only Linux needs placeholders, and cannot hold a link in place.

type janitor struct{}

func (*janitor) close()     {}
func (*Cell) restoreLinks() {}
