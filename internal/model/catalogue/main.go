// Command catalogue generates the provider package's list of models. Its facts come
// from the table of prices and limits that the LiteLLM project maintains and ships
// in its Python package (MIT licence).
//
// Run it with go generate ./provider, which needs pip.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"time"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("catalogue: ")
	wheel := flag.String("wheel", "", "a litellm wheel to read, in place of the newest")
	out := flag.String("o", "models.go", "the file to write")
	flag.Parse()
	if err := run(context.Background(), *wheel, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, wheel, out string) error {
	if wheel == "" {
		dir, err := os.MkdirTemp("", "catalogue")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if wheel, err = download(ctx, dir); err != nil {
			return err
		}
	}
	data, version, err := readWheel(wheel)
	if err != nil {
		return err
	}
	today := time.Now().UTC().Format(time.DateOnly)
	entries, err := convert(data, today)
	if err != nil {
		return err
	}
	source, err := render(entries, version, today)
	if err != nil {
		return err
	}
	return os.WriteFile(out, source, 0o644)
}
