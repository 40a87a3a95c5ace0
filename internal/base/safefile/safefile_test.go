package safefile_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/skiff/skiff/internal/base/safefile"
)

func TestAnInterruptedWaitBlamesNoFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := safefile.Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := safefile.Lock(ctx, path); !errors.Is(err, context.Canceled) || err.Error() != context.Canceled.Error() {
		t.Errorf("got %v, want only %v", err, context.Canceled)
	}
}
