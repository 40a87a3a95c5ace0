//go:build unix

package fspath_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/skiff/skiff/internal/base/fspath"
)

func TestFollow(t *testing.T) {
	dir := fspath.Real(t.TempDir())
	if err := errors.Join(os.MkdirAll(dir+"/a/b", 0o777), os.Symlink("a/b", dir+"/link"), os.Symlink("loop", dir+"/loop")); err != nil {
		t.Fatal(err)
	}
	if way := fspath.Follow(dir + "/link/../new/x"); way.Target != dir+"/a/new/x" || !slices.Equal(way.Links(), []string{dir + "/link"}) {
		t.Errorf("got %+v", way)
	}
	if got := fspath.Real(dir + "/loop"); got != dir+"/loop" {
		t.Errorf("a loop led to %s", got)
	}
}

func TestWithin(t *testing.T) {
	for dir, want := range map[string]bool{"/": true, "/a": true, "/a/bc": true, "/a/b": false, "/a/bc/d": false, "": false} {
		if got := fspath.Within("/a/bc", dir); got != want {
			t.Errorf("%q: got %v", dir, got)
		}
	}
}
