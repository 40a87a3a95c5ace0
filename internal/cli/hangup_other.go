//go:build !unix

package cli

import "os"

// awaitHangUp cannot tell here; the next write will.
func awaitHangUp(*os.File) bool { return false }
