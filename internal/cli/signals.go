package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// A signalWatch turns signals into an orderly end.
type signalWatch struct {
	signals chan os.Signal
	done    chan struct{}
}

// watchSignals calls interrupt on Ctrl+C. Any other signal to stop ends the
// returned context, whose cause is then the [exitCode]. After one, the next has
// its usual effect, so that a stuck process can still be ended.
func watchSignals(ctx context.Context, interrupt func()) (context.Context, signalWatch) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := signalWatch{signals: make(chan os.Signal, 1), done: make(chan struct{})}
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(w.signals, sig)
		}
	}
	go func() {
		defer close(w.done)
		sig, ok := <-w.signals
		signal.Stop(w.signals)
		switch {
		case !ok:
			cancel(nil)
		case sig == os.Interrupt:
			interrupt()
		default:
			cancel(exitCode(128 + int(sig.(syscall.Signal))))
		}
	}()
	return ctx, w
}

func (w signalWatch) stop() {
	signal.Stop(w.signals)
	close(w.signals)
	<-w.done
}
