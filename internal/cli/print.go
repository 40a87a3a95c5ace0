package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/skiff/skiff/internal/base/plain"
)

// warn writes each text as one line of standard error.
func warn(texts ...string) {
	for _, text := range texts {
		fmt.Fprintln(os.Stderr, "skiff: "+plain.Line(text))
	}
}

// printLine writes one line of standard output.
func printLine(format string, args ...any) error {
	_, err := fmt.Println(plain.Line(fmt.Sprintf(format, args...)))
	return err
}

// A table lines up cells on standard output, once it is flushed.
type table struct{ *tabwriter.Writer }

func newTable() table { return table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(plain.Line(cell), "\t", " ")
	}
	_, _ = io.WriteString(t, strings.Join(cells, "\t")+"\n") // Flush reports a failure
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
