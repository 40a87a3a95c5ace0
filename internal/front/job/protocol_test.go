//go:build unix

package job_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/front/job"
	"github.com/skiff/skiff/message"
)

// A job that the first release started reads these requests. Never change them.
func TestRequestsKeepTheirReleasedForm(t *testing.T) {
	home, err := os.MkdirTemp("/tmp", "skiff-") //nolint:usetesting // a socket's path must be short
	check(t, err)
	defer os.RemoveAll(home)
	folder := filepath.Join(home, "jobs", "old")
	check(t, os.MkdirAll(folder, 0o700))
	for _, file := range []string{"job.json", "lock"} {
		check(t, os.WriteFile(filepath.Join(folder, file), []byte(`{"id": "old"}`), 0o600))
	}
	listener, err := net.Listen("unix", filepath.Join(folder, "socket"))
	check(t, err)
	defer listener.Close()
	requests := make(chan []byte, 1)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			line, _ := bufio.NewReader(conn).ReadBytes('\n')
			requests <- line
			fmt.Fprintln(conn, `{"value": null}`)
			conn.Close()
		}
	}()
	sent := func(want string, err error) {
		t.Helper()
		check(t, err)
		var wanted, got any
		check(t, json.Unmarshal([]byte(want), &wanted))
		check(t, json.Unmarshal(<-requests, &got))
		if diff := cmp.Diff(wanted, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}

	j, err := job.Store(home).Find("old")
	check(t, err)
	c, err := j.Attach(t.Context())
	sent(`{"method": "Attach"}`, err)
	defer c.Close()
	_, err = c.Send(say("hi"))
	sent(`{"method": "Send", "input": {"content": [{"type": "text", "text": "hi"}]}}`, err)
	sent(`{"method": "Answer", "text": "q1", "answer": {"allow": true}}`, c.Answer("q1", message.Answer{Allow: true}))
	sent(`{"method": "SetMode", "text": "plan"}`, c.SetMode(message.ModePlan))
	sent(`{"method": "SaveSetting", "text": "verbose", "value": false}`, c.SaveSetting("verbose", false))
	c.Conversations(true)
	sent(`{"method": "Conversations", "everywhere": true}`, nil)
	_, err = c.Rewind(t.Context(), skiff.Rewind{Turn: "t1", Files: true})
	sent(`{"method": "Rewind", "rewind": {"turn": "t1", "files": true}}`, err)
}
