package shell

import (
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/base/spill"
	"github.com/skiff/skiff/message"
)

const (
	// showDelay is how long new output waits to be shown, and so the least time
	// between two showings.
	showDelay = 100 * time.Millisecond
	// tailSize is how much is shown as progress, or when a task ends.
	tailSize = 2000
)

// An output cleans and keeps what a command prints.
type output struct {
	mu       sync.Mutex
	text     *spill.Writer
	cleaner  cleaner
	show     func()      // called with mu held
	timer    *time.Timer // set while a showing is due
	showings sync.WaitGroup
}

// liveOutput reports its tail to progress, and makes a file only past limit.
func liveOutput(path string, limit int, progress func(message.Progress)) *output {
	text := spill.NewWriter(path, limit)
	o := &output{text: text, cleaner: cleaner{w: text}}
	o.show = func() { progress(message.Progress{Text: o.tailLocked(), Lines: int(text.Lines())}) }
	return o
}

// fileOutput keeps a file up to date from the start. After an error, the
// output is still of use as a sink.
func fileOutput(path string) (*output, error) {
	text := spill.NewWriter(path, pipeSize)
	o := &output{text: text, cleaner: cleaner{w: text}}
	o.show = o.cleaner.settle
	return o, text.Open()
}

// toFile makes a live output one that keeps its file up to date, and returns that.
func (o *output) toFile() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.show = o.cleaner.settle
	_ = o.text.Open() // without a file the output is still of use as a sink
	return o.text.Path()
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cleaner.write(p)
	if o.timer == nil {
		o.showings.Add(1)
		o.timer = time.AfterFunc(showDelay, func() {
			defer o.showings.Done()
			o.mu.Lock()
			defer o.mu.Unlock()
			o.timer = nil
			o.show()
		})
	}
	return len(p), nil
}

func (o *output) tail() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.tailLocked()
}

func (o *output) tailLocked() string {
	return plain.Tail(o.text.Tail(tailSize)+o.cleaner.pending(), tailSize)
}

// lines counts what has been printed, with a last line that has no end.
func (o *output) lines() int {
	n := int(o.text.Lines())
	if tail := o.tail(); tail != "" && !strings.HasSuffix(tail, "\n") {
		n++
	}
	return n
}

// finish follows the last write. It returns the text in at most limit bytes.
func (o *output) finish(limit int) string {
	o.mu.Lock()
	if o.timer != nil && o.timer.Stop() {
		o.showings.Done()
	}
	o.mu.Unlock()
	o.showings.Wait()
	o.cleaner.flush()
	return o.text.Finish(limit)
}
