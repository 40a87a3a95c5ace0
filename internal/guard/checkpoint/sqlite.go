package checkpoint

import (
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/safefile"
)

// keepDatabasesWhole spares the files of each SQLite database that cannot go back as one. SQLite
// applies whatever journal it finds beside a database, and one from another time corrupts it.
func (p *plan) keepDatabasesWhole() {
	for path := range p.steps {
		database := databaseOf(path)
		_, goesBack := p.steps[database]
		if !p.removes(database) && (!goesBack || p.leavesJournal(database)) && isDatabase(database) {
			p.drop(path, journaled)
		}
	}
}

// databaseOf returns the database that a file belongs to, going by its name.
func databaseOf(path rawPath) rawPath {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(string(path), suffix); ok {
			return rawPath(database)
		}
	}
	return path
}

func (p *plan) removes(path rawPath) bool {
	step, ok := p.steps[path]
	return ok && step.After.Kind == nothing
}

// leavesJournal reports whether a database has a journal that is to stay. An empty log shows
// that it is open, while an empty rollback journal shows nothing.
func (p *plan) leavesJournal(database rawPath) bool {
	log := database + "-wal"
	journal := database + "-journal"
	return fspath.Exists(string(log)) && !p.removes(log) || stampOf(string(journal)).Size > 0 && !p.removes(journal)
}

func isDatabase(path rawPath) bool {
	const magic = "SQLite format 3\x00"
	head, _ := safefile.Head(string(path), len(magic))
	return head == magic
}
