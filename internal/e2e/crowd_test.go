package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/skiff/skiff"
)

const (
	crowdTurns = 20
	// mostPerConversation is the bytes that one may hold, besides its text.
	mostPerConversation = 500_000
)

// A member is one conversation of a crowd, and the service behind its real
// Anthropic adapter. In each turn the model reads a file and answers. It is no
// modeltest server, whose own memory would count.
type member struct {
	mark     string // in all of its text, and in no other's
	requests int
	text     int    // bytes of prompts, results and replies
	pause    func() // called during its last request
}

func (m *member) say(words int) string {
	text := m.mark + strings.Repeat(" word", words)
	m.text += len(text)
	return text
}

func (m *member) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	if m.requests++; m.requests == 2*crowdTurns {
		m.pause()
	}
	body, err := io.ReadAll(req.Body)
	if own := bytes.Count(body, []byte(m.mark)); err != nil || own != bytes.Count(body, []byte("member-")) || own != (3*m.requests-1)/2 {
		return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody}, nil
	}
	block := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"Read","input":{}}`, m.requests)
	delta, stop := fmt.Sprintf(`{"type":"input_json_delta","partial_json":"{\"file_path\":\"%d.txt\"}"}`, m.requests/2), "tool_use"
	if m.requests%2 == 0 {
		block, delta, stop = `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, m.say(100)), "end_turn"
	}
	var stream bytes.Buffer
	for _, e := range [][2]string{
		{"message_start", `"message":{"id":"msg_1","role":"assistant","usage":{"input_tokens":5000}}`},
		{"content_block_start", `"index":0,"content_block":` + block},
		{"content_block_delta", `"index":0,"delta":` + delta},
		{"content_block_stop", `"index":0`},
		{"message_delta", `"delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":100}`},
		{"message_stop", `"index":0`},
	} {
		fmt.Fprintf(&stream, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", e[0], e[1])
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(&stream)}, nil
}

func (m *member) talk(tb testing.TB, opts skiff.Options) error {
	opts.Client = &http.Client{Transport: m}
	session, err := skiff.New(opts)
	if err != nil {
		return err
	}
	defer session.Close()
	for turn := range crowdTurns {
		if err := os.WriteFile(filepath.Join(opts.Dir, fmt.Sprint(turn, ".txt")), []byte(m.say(300)), 0o644); err != nil {
			return err
		}
		for _, err := range session.Run(tb.Context(), m.say(40)) {
			if err != nil {
				return err
			}
		}
	}
	return session.Close()
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

// runCrowd holds so many conversations at once, and returns the bytes of text in
// one, and the bytes that one holds besides while all wait for their last reply.
func runCrowd(tb testing.TB, size int) (text, held int) {
	defer goleak.VerifyNone(tb, goleak.IgnoreCurrent())
	opts := skiff.Options{Env: []string{
		"HOME=" + tb.TempDir(), "PATH=" + os.Getenv("PATH"), "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=http://model.invalid", "SKIFF_DISABLE_LOCAL_DISCOVERY=1",
	}}
	opts.ManagedDir = tb.TempDir()
	members, before := make([]member, size), liveBytes()
	var waiting, talking sync.WaitGroup
	measured := make(chan struct{})
	waiting.Add(size)
	for i := range members {
		m, own, arrive := &members[i], opts, sync.OnceFunc(waiting.Done)
		own.Dir, m.mark = tb.TempDir(), fmt.Sprintf("member-%d.", i)
		m.pause = func() { arrive(); <-measured }
		talking.Go(func() {
			defer arrive()
			if err := m.talk(tb, own); err != nil || m.requests != 2*crowdTurns {
				tb.Errorf("conversation %d, after %d requests: %v", i, m.requests, err)
			}
		})
	}
	waiting.Wait()
	text = members[0].text
	held = (liveBytes()-before)/size - text
	close(measured)
	talking.Wait()
	if held > mostPerConversation {
		tb.Errorf("a conversation holds %d bytes besides its %d of text", held, text)
	}
	return text, held
}

func TestCrowd(t *testing.T) { runCrowd(t, 16) }

// BenchmarkCrowd shows what a conversation costs, in heap and stacks, among a
// thousand of 20 turns.
func BenchmarkCrowd(b *testing.B) {
	for b.Loop() {
		text, held := runCrowd(b, 1000)
		b.ReportMetric(float64(text)/1000, "text-KB/conversation")
		b.ReportMetric(float64(held)/1000, "other-KB/conversation")
	}
}
