//go:build unix

package checkpoint_test

import "testing"

func TestADatabaseGoesBackWholeOrNotAtAll(t *testing.T) {
	const (
		small = `printf 'SQLite format 3\0' >dev.db; `
		large = small + `truncate -s 11M dev.db; `
		log   = `echo rows >dev.db-wal; echo index >dev.db-shm; `
		apply = `echo rows >>dev.db; rm dev.db-wal dev.db-shm`
	)
	for name, test := range map[string]struct {
		setup, command, afterwards string
		goesBack                   bool
	}{
		"closed":                  {setup: small, command: "echo rows >>dev.db", goesBack: true},
		"with its log":            {setup: small + log, command: apply, goesBack: true},
		"removed":                 {setup: small + log, command: "rm dev.db", goesBack: true},
		"no database":             {setup: "echo text >dev.db; " + log, command: "echo more >>dev.db", goesBack: true},
		"only its log was saved":  {setup: large + log, command: apply},
		"the command left a log":  {setup: small, command: "echo rows >>dev.db; " + log},
		"the user has written":    {setup: small, command: "echo rows >>dev.db", afterwards: log},
		"in a user's transaction": {setup: small, command: "echo rows >>dev.db", afterwards: "echo pages >dev.db-journal"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "echo 'dev.db*' >.gitignore"+commit+test.setup)
			const listing = "cksum dev.db*"
			want := p.sh(listing)
			turn := p.store().Begin("1")
			p.unasked(turn, test.command).End()
			p.must(turn.Report(p.Context()))
			p.sh(test.afterwards)
			later := p.sh(listing)
			if !test.goesBack {
				want = later
				p.leftOut(p.preview("1"), "SQLite")
			}
			p.overwrite("undo", "1")
			p.equal(want, p.sh(listing))
			p.restore("redo", "undo")
			p.equal(later, p.sh(listing))
		})
	}
}
