// Skiff is a coding agent for the terminal.
package main

import (
	"os"

	"github.com/skiff/skiff/internal/cli"
)

func main() { os.Exit(cli.Main()) }
