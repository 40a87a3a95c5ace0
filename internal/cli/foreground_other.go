//go:build !unix

package cli

import "os"

// isForeground is true where shells have no job control.
func isForeground(*os.File) bool { return true }
