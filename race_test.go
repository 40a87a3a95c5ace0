//go:build race

package skiff_test

const underRace = true
