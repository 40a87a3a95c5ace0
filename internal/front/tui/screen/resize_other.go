//go:build !unix

package screen

import "os"

// Resizes returns a channel that never delivers. The next frame finds the new size.
func Resizes() (_ <-chan os.Signal, stop func()) { return nil, func() {} }
