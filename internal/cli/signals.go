package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/skiff/skiff/internal/front/headless"
)

// watchSignals returns a context that a signal to stop ends. Its cause is then
// [headless.ErrInterrupted] for Ctrl+C, and else the [exitCode]. After one signal
// the next has its usual effect, so that a stuck process can still be ended.
func watchSignals(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals, done := make(chan os.Signal, 1), make(chan struct{})
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	go func() {
		defer close(done)
		defer signal.Stop(signals)
		select {
		case <-ctx.Done():
		case sig := <-signals:
			if sig == os.Interrupt {
				cancel(headless.ErrInterrupted)
			} else {
				cancel(signalled + exitCode(sig.(syscall.Signal)))
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		<-done
	}
}

// unlessSignalled returns err, or the outcome that a signal has decided.
func unlessSignalled(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, headless.ErrInterrupted) {
		return nil
	}
	if code, ok := errors.AsType[exitCode](cause); ok {
		return code
	}
	return err
}

// ignoreBrokenPipes makes a write that nobody reads fail, where it would kill skiff
// before its hooks had run and its commands and servers were ended.
func ignoreBrokenPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
