package checkpoint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skiff/skiff/message"
)

const (
	maxNamed    = 8        // paths for each reason
	maxFileDiff = 64 << 10 // bytes
	maxAllDiffs = 1 << 20
)

func (s *Store) report(rec *record) message.Changes {
	report := message.Changes{LeftOut: rec.LeftOut}
	name := s.shortener()
	for _, c := range rec.Changes {
		if c.listed() {
			report.Files = append(report.Files, c.report(name))
		}
	}
	return report
}

func (c change) listed() bool { return c.Before.listed() || c.After.listed() }

func (c change) report(name func(string) string) message.FileChange {
	return message.FileChange{
		Path:    name(string(c.Path)),
		Added:   c.Added,
		Removed: c.Removed,
		Created: !c.Before.listed(),
		Deleted: !c.After.listed(),
		ByShell: c.ByShell,
	}
}

// omissions are the paths that are left out. A folder's ends in a slash.
type omissions map[reason][]string

func (o omissions) add(why reason, path string) { o[why] = append(o[why], path) }

// lines returns a line for each reason.
func (o omissions) lines(name func(string) string) (lines []string) {
	for _, why := range slices.Sorted(maps.Keys(o)) {
		paths := slices.Sorted(slices.Values(o[why]))
		names := paths[:min(len(paths), maxNamed)]
		for i, path := range names {
			names[i] = name(strings.TrimSuffix(path, "/"))
			if strings.HasSuffix(path, "/") {
				names[i] += "/"
			}
		}
		list := strings.Join(names, ", ")
		if len(paths) > maxNamed {
			list += fmt.Sprintf(" and %d more", len(paths)-maxNamed)
		}
		lines = append(lines, list+": "+string(why))
	}
	return lines
}

func binary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

func countLines(from, to []byte) (added, removed int) {
	if binary(from) || binary(to) {
		return 0, 0
	}
	old := string(from)
	for _, edit := range udiff.Lines(old, string(to)) {
		// Past some fifty changes udiff replaces a whole span, shared lines and all.
		surplus := map[string]int{}
		for line := range strings.Lines(edit.New) {
			surplus[line]++
		}
		for line := range strings.Lines(old[edit.Start:edit.End]) {
			surplus[line]--
		}
		for _, n := range surplus {
			added, removed = added+max(n, 0), removed+max(-n, 0)
		}
	}
	return added, removed
}

// unified returns a diff that is cut, with a line that says so, past limit bytes.
func unified(name string, from, to []byte, limit int) string {
	const cut = "... (the rest of the diff is cut)\n"
	if binary(from) || binary(to) || bytes.Equal(from, to) {
		return ""
	}
	if limit <= 0 {
		return cut
	}
	diff := udiff.Unified("a/"+name, "b/"+name, string(from), string(to))
	if len(diff) > limit {
		diff = diff[:strings.LastIndexByte(diff[:limit], '\n')+1] + cut
	}
	return strings.ToValidUTF8(diff, string(utf8.RuneError))
}
