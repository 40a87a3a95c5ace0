package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	// lockTimeout is how long a process gets to let go of its lock.
	lockTimeout  = 10 * time.Second
	pollInterval = 20 * time.Millisecond
)

// Stop ends the job and its children, and waits for that. A job that does not end when
// asked is killed, and its commands die with it.
func (j Job) Stop(ctx context.Context) error {
	lock := flock.New(j.path(lockFile))
	defer lock.Close()
	stopCtx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	// A user who may not reach the job may not kill it. Any other failure may mean that it is ending.
	err := remote{j}.do(request{Method: "Stop", ctx: stopCtx})
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return err
	}
	if ended, _ := lock.TryLockContext(stopCtx, pollInterval); ended {
		return nil
	}

	j, err = load(j.folder)
	if err != nil || !j.Alive() {
		return err
	}
	process, err := os.FindProcess(j.PID) // The lock is held, so the pid is still the job's.
	if err == nil {
		err = process.Kill()
	}
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return fmt.Errorf("cannot end the job %s: %w; look at the process %d", j.ShortID(), err, j.PID)
	}
	j.State = Stopped
	j.Ended = time.Now()
	return j.save()
}
