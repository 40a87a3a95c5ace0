// Package racetest spares tests the work that the race detector makes ten times
// slower and learns nothing from. A run without the detector does all of it.
package racetest

import "testing"

// SkipBulk skips a test of a limit that takes megabytes to reach.
func SkipBulk(t *testing.T) {
	t.Helper()
	if Enabled {
		t.Skip("too much data for the race detector")
	}
}

// Rounds returns how many of its n rounds a test with one goroutine should run.
func Rounds(n int) int {
	if Enabled {
		return max(n/10, 1)
	}
	return n
}
