//go:build !unix

package checkpoint

import "os"

// stampOf returns the zero stamp if there is nothing at path.
func stampOf(path string) stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}
	}
	modified := info.ModTime().UnixNano()
	return stamp{Size: info.Size(), Modified: modified, Changed: modified}
}

func copyOwner(_, _ string) {}
