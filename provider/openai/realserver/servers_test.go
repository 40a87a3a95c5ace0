package realserver_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

func freePort(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	return strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
}

// start runs a server until the test ends, and waits until it answers at the address.
func start(t *testing.T, cmd *exec.Cmd, address string) {
	var log bytes.Buffer
	cmd.Stderr = &log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // Ollama must end its own children.
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for {
		if res, err := client.Get(address); err == nil {
			_ = res.Body.Close()
			if res.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-exited:
			t.Fatalf("the server ended:\n%s", &log)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// startLlama returns the address of a llama-server that has loaded the model.
func startLlama(t *testing.T, program, model string, window int) string {
	template, err := filepath.Abs(filepath.Join("testdata", "tools.jinja"))
	if err != nil {
		t.Fatal(err)
	}
	port := freePort(t)
	// Started in the model's folder, the server puts no path in its answers.
	cmd := exec.CommandContext(t.Context(), program, "--model", filepath.Base(model), "--alias", llamaModel,
		"--host", "127.0.0.1", "--port", port, "--jinja", "--chat-template-file", template,
		"--threads", "1", "--parallel", "1", "--ctx-size", strconv.Itoa(window), "--temp", "0")
	cmd.Dir = filepath.Dir(model)
	cmd.Env = cleanEnv(t)
	url := "http://127.0.0.1:" + port
	start(t, cmd, url+"/health")
	return url
}

// startOllama returns the address of an Ollama that has the model, and has not loaded it.
func startOllama(t *testing.T, program, model string, window int) string {
	url := "http://127.0.0.1:" + freePort(t)
	env := append(cleanEnv(t), "OLLAMA_HOST="+url, "OLLAMA_NO_CLOUD=1", "OLLAMA_CONTEXT_LENGTH="+strconv.Itoa(window))
	serve := exec.CommandContext(t.Context(), program, "serve")
	serve.Env = env
	start(t, serve, url)

	template, err := os.ReadFile(filepath.Join("testdata", "tools.gotmpl"))
	if err != nil {
		t.Fatal(err)
	}
	modelfile := filepath.Join(t.TempDir(), "Modelfile")
	text := fmt.Sprintf("FROM %s\nPARAMETER num_thread 1\nTEMPLATE \"\"\"%s\"\"\"\n", model, template)
	if err := os.WriteFile(modelfile, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	create := exec.CommandContext(t.Context(), program, "create", llamaModel, "--file", modelfile)
	create.Env = env
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return url
}
