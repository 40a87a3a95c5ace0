package realserver_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// A recording is a line with the status and the media type, and then the body.
func recordingOf(name string, req *http.Request) string {
	return filepath.Join("testdata", name+"."+filepath.Base(req.URL.Path)+".txt")
}

func recordTo(t *testing.T, name string) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		res, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer res.Body.Close()
		data := bytes.NewBufferString(fmt.Sprintln(res.StatusCode, res.Header.Get("Content-Type")))
		if _, err := data.ReadFrom(res.Body); err != nil {
			return nil, err
		}
		if err := os.WriteFile(recordingOf(name, req), data.Bytes(), 0o644); err != nil {
			return nil, err
		}
		return replayFrom(t, name).RoundTrip(req)
	})
}

func replayFrom(_ *testing.T, name string) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		data, err := os.ReadFile(recordingOf(name, req))
		if err != nil {
			return nil, err
		}
		head, body, _ := strings.Cut(string(data), "\n")
		code, mediaType, _ := strings.Cut(head, " ")
		status, err := strconv.Atoi(code)
		return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {mediaType}}, Body: io.NopCloser(strings.NewReader(body)), Request: req}, err
	})
}
