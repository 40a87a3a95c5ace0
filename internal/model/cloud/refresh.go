package cloud

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/model/endpoint"
)

const (
	// refreshTime is enough to sign in through a browser.
	refreshTime = 3 * time.Minute
	// shownLines is how much of a refresh command's output the user sees.
	shownLines = 40
)

// A Refresh is a shell command that renews the files in which a cloud's tools keep a
// sign-in. The zero value is none.
type Refresh struct {
	// Setting is its name in messages.
	Setting string
	Command string
	Env     environ.Env
}

// run shows each line as it is printed, since the command may be waiting for the
// user to open an address.
func (r Refresh) run(ctx context.Context, warn func(string)) error {
	say := func(text string) {
		if warn != nil {
			warn(r.Setting + ": " + text)
		}
	}
	say("renewing the credentials")

	output, input := io.Pipe()
	var reading sync.WaitGroup
	reading.Go(func() { showLines(output, say) })
	err := endpoint.Helper{Env: r.Env, Args: endpoint.Shell(r.Command), Limit: refreshTime}.Run(ctx, input, input)
	_ = input.Close()
	reading.Wait()
	if err != nil {
		return endpoint.NoCredential(r.Setting+" failed: "+err.Error(), "run its command by itself to see what is wrong")
	}
	return nil
}

func showLines(output io.Reader, say func(string)) {
	lines := bufio.NewScanner(output)
	for shown := 0; shown < shownLines && lines.Scan(); {
		if line := plain.Line(lines.Text()); line != "" {
			say(line)
			shown++
		}
	}
	_, _ = io.Copy(io.Discard, output) // The command must never block on its output.
}
