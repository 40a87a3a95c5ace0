//go:build unix

package environ_test

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
)

func TestValues(t *testing.T) {
	base := environ.Env{
		"A=first", "A=b=c", "HOME=/home/ada", "TMPDIR=relative", "ON= Yes ", "OFF=0",
		"SKIFF_X=skiff", "CLAUDE_CODE_X=claude", "SKIFF_Y=", "CLAUDE_CODE_Y=claude",
	}
	changed := base[:1].With(map[string]string{"A": "new"})
	for i, c := range [][2]any{
		{base.Get("A"), "b=c"},
		{changed.Get("A"), "new"},
		{base.Get("a"), ""},
		{base.Get("CLAUDE_CODE_X"), "skiff"},
		{base.Get("CLAUDE_CODE_Y"), "claude"},
		{base.Bool("ON"), true},
		{base.Bool("OFF"), false},
		{base.ExpandHome("~/a"), "/home/ada/a"},
		{base.ExpandHome("~bob/a"), "~bob/a"},
		{changed.ExpandHome("~/a"), "~/a"},
		{base.TempDir(), "/tmp"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

func TestNumbers(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": time.Hour, "0": time.Hour, "250\r": 250 * time.Millisecond, "9999999999": math.MaxInt32 * time.Millisecond,
	} {
		if got, err := (environ.Env{"T=" + value}).Millis("T", time.Hour); got != want || err != nil {
			t.Errorf("%q gave %v, %v", value, got, err)
		}
	}
	for _, value := range []string{"-1", "1.5", "10s"} {
		if _, err := (environ.Env{"SKIFF_N=" + value}).Int("CLAUDE_CODE_N", 1); err == nil || !strings.HasPrefix(err.Error(), "SKIFF_N is") {
			t.Errorf("%q gave %v", value, err)
		}
	}
}

func TestCommandOwesNothingToTheProcess(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "show")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho \"[$LEAK]\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("LEAK", "process")
	t.Setenv("PATH", dir)
	t.Chdir(dir)

	if _, err := (environ.Env{"PATH=.::"}).LookPath("show"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a relative PATH gave %v", err)
	}
	for _, c := range []struct {
		env        environ.Env
		name, want string
	}{
		{nil, program, "[]\n"},
		{environ.Env{"PATH=" + dir, "LEAK=own"}, "show", "[own]\n"},
	} {
		cmd, err := c.env.Command(t.Context(), dir, c.name)
		if err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.Output(); string(out) != c.want || err != nil {
			t.Errorf("got %q, %v, want %q", out, err, c.want)
		}
	}
}
