package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/queue"
	"github.com/skiff/skiff/internal/front"
	"github.com/skiff/skiff/message"
)

// goOn is the prompt of a conversation that is resumed with none.
const goOn = "Go on from where you stopped."

// The causes of a daemon's end, beside that of its context.
var (
	errFinished = errors.New("finished")
	errStopped  = errors.New("stopped")
)

// A Daemon is a job, in its own process.
type Daemon struct {
	session  *skiff.Session
	bill     *bill
	lock     *flock.Flock
	listener net.Listener
	ending   context.Context
	end      context.CancelCauseFunc

	mu       sync.Mutex
	job      Job // as it was last saved
	work     front.Activity
	result   message.Result // of the last turn
	scene    scene
	watchers map[*queue.Queue[message.Event]]bool
}

// Start opens a conversation as a job and gives it a prompt, which may be empty if it
// is resumed. The caller must then call [Daemon.Run]. The end of ctx fails the job.
func Start(ctx context.Context, store Store, opts skiff.Options, prompt string) (*Daemon, error) {
	opts.Attended = true
	opts.AskServers = true
	opts.Remembers = true
	spent, observe := new(bill), opts.Observe
	opts.Observe = func(e message.Event) {
		spent.observe(e)
		if observe != nil {
			observe(e)
		}
	}
	session, err := skiff.New(opts)
	if err != nil {
		return nil, err
	}
	status := session.Status()
	d := &Daemon{session: session, bill: spent, work: front.NewActivity(status.Running), watchers: map[*queue.Queue[message.Event]]bool{}}
	d.ending, d.end = context.WithCancelCause(ctx)
	earlier, _ := store.of(status.ID)
	id := cmp.Or(earlier.ID, status.ID)
	spent.before = max(earlier.CostUSD, status.Totals.Cost.USD)
	d.job = Job{
		Summary: Summary{
			ID: id, Name: cmp.Or(opts.Name, status.Name), Dir: status.Dir, PID: os.Getpid(),
			State: Running, CostUSD: spent.usd(), Started: time.Now(),
		},
		Prompt:     cmp.Or(earlier.Prompt, strings.Join(strings.Fields(fmt.Sprintf("%.200s", prompt)), " ")),
		Transcript: status.Transcript, Origin: opts.Dir, folder: store.folder(id),
	}
	if opts.Worktree != nil {
		d.job.Worktree = filepath.Base(status.Dir)
	}
	d.lock = flock.New(d.job.path(lockFile))
	if err := d.claim(ctx); err != nil {
		err = fmt.Errorf("cannot start the job: %w; check that you can write %s", err, store)
		return nil, errors.Join(err, session.Close(), d.release())
	}
	store.prune()
	if err := d.begin(prompt, status.Running); err != nil {
		d.end(err)
		return nil, errors.Join(err, d.Run())
	}
	return d, nil
}

// claim takes the job's folder, and makes the job known.
func (d *Daemon) claim(ctx context.Context) error {
	if err := cmp.Or(os.MkdirAll(d.job.folder, 0o700), os.Chmod(d.job.folder, 0o700)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience) // those who list jobs hold the lock for a moment
	defer cancel()
	if _, err := d.lock.TryLockContext(ctx, pollEvery); err != nil {
		return fmt.Errorf("lock %s: %w", d.lock, err)
	}
	listener, err := d.job.listen()
	if err != nil {
		return err
	}
	d.listener = listener
	return d.job.save()
}

func (d *Daemon) release() error {
	if d.listener != nil {
		_ = d.listener.Close() // it may be closed already
		_ = os.Remove(d.job.path(socketFile))
	}
	return d.lock.Close()
}

func (d *Daemon) begin(prompt string, reopened bool) error {
	history, err := d.session.History()
	if len(history) > 0 {
		d.scene.last = history[len(history)-1].ID
	}
	if err == nil && (prompt != "" || !reopened) {
		_, err = servedSession{d.session, d}.Send(message.Input{Content: message.Content{message.Text(cmp.Or(prompt, goOn))}})
	}
	return err
}

// ID returns the job's id.
func (d *Daemon) ID() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.job.ID
}

// Warnings returns what the user should know of the set-up.
func (d *Daemon) Warnings() []string { return d.session.Setup().Warnings }

// CrashFile returns the path to which the process should write its last words.
func (d *Daemon) CrashFile() string { return d.job.path(crashFile) }

// Run serves the job until its work is done and nobody is attached, or it is stopped.
func (d *Daemon) Run() error {
	var serving sync.WaitGroup
	serving.Go(func() { d.accept(&serving) })
	for e := range d.session.Events(d.ending) {
		d.observe(e)
	}
	// Whoever reads that the job has ended must find its conversation free.
	err := d.session.Close()
	d.mu.Lock()
	j := d.describe()
	switch cause := context.Cause(d.ending); {
	case !j.State.AtWork():
	case errors.Is(cause, errStopped):
		j.State = Stopped
	default:
		j.State, j.Failure = Failed, "it was ended: "+cause.Error()
	}
	d.mu.Unlock()
	j.Ended = time.Now()
	err = errors.Join(err, j.save(), d.release())
	serving.Wait()
	return err
}

func (d *Daemon) observe(e message.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.work.Observe(e)
	d.scene.observe(e)
	for watcher := range d.watchers {
		watcher.PutNow(e)
	}
	if e.Type == message.TurnEnded {
		d.result = *e.Result
	}
	if e.Type != message.ReplyStreamed && e.Type != message.CallProgressed {
		d.settle()
	}
}

// change alters what the daemon waits for.
func (d *Daemon) change(alter func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	alter()
	d.settle()
}

// settle ends the daemon, or else brings its record up to date. The caller holds d.mu.
func (d *Daemon) settle() {
	switch j := d.describe(); {
	case d.ending.Err() != nil:
	case !j.State.AtWork() && len(d.watchers) == 0:
		d.end(errFinished)
	case j != d.job && j.save() == nil: // a failure is tried again, and is no reason to stop work
		d.job = j
		if j.State == Waiting {
			debug.FreeOSMemory() // it may wait for days, and the runtime would take minutes
		}
	}
}

// describe returns the record as it should be. The caller holds d.mu.
func (d *Daemon) describe() Job {
	j, status := d.job, d.session.Status()
	j.Name = cmp.Or(status.Name, j.Name)
	j.Transcript = status.Transcript
	j.CostUSD = d.bill.usd()
	j.Failure = ""
	switch {
	case len(d.scene.questions) > 0:
		j.State = Waiting
	case !d.work.Idle() || status.Running:
		j.State = Running
	case d.result.Failure == nil:
		j.State = Done
	case d.result.Ending == message.AbortedStreaming || d.result.Ending == message.AbortedTools:
		j.State = Stopped
	default:
		j.State, j.Failure = Failed, d.result.Failure.Text
	}
	return j
}
