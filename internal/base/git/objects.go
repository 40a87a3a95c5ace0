package git

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
)

// Head returns the id of the commit that is checked out, or "" if git names none.
func Head(ctx context.Context, env environ.Env, dir string) string {
	r, err := open(env, dir)
	if err != nil {
		return ""
	}
	out, _ := r.output(ctx, maxLine, "rev-parse", "--quiet", "--verify", "HEAD")
	return strings.TrimSpace(out)
}

// Tree returns the blob id of each file and link in a commit, by its name from
// the top of the repository.
func Tree(ctx context.Context, env environ.Env, dir, commit string) (map[string]string, error) {
	r, err := open(env, dir)
	if err != nil {
		return nil, err
	}
	out, err := r.output(ctx, math.MaxInt, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil, fmt.Errorf("git ls-tree: %w", err)
	}
	blobs := make(map[string]string, strings.Count(out, "\x00"))
	for entry := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if _, id, ok := strings.Cut(about, " blob "); ok {
			blobs[name] = id
		}
	}
	return blobs, nil
}

// IsBlob reports whether data is the content of the blob with this id.
func IsBlob(id string, data []byte) bool {
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil)) == id
}

// Blobs calls yield with the index and the unfiltered content of each of the
// ids that the repository has, until it returns false.
func Blobs(ctx context.Context, env environ.Env, dir string, ids []string, yield func(i int, data []byte) bool) error {
	r, err := open(env, dir)
	if err != nil {
		return err
	}
	r.stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	return r.run(ctx, func(out io.Reader) bool {
		replies := bufio.NewReader(out)
		for i := range ids {
			header, err := replies.ReadString('\n')
			if err != nil {
				return false
			}
			size, err := strconv.Atoi(strings.TrimSpace(header))
			if err != nil { // "ID missing"
				continue
			}
			data := make([]byte, size+1) // a newline follows
			if _, err := io.ReadFull(replies, data); err != nil {
				return false
			}
			if !yield(i, data[:size]) {
				break
			}
		}
		return true
	}, "--no-replace-objects", "cat-file", "--batch=%(objectsize)")
}
