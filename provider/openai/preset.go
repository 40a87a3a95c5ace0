package openai

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/transport"
)

// ErrNoKey is wrapped by the error of a [Preset] whose key is not set.
var ErrNoKey = errors.New("no API key")

// A Preset is a service that a user can choose by name.
type Preset struct {
	Name     string
	Protocol Protocol
	Server   Server

	// BaseURL is the usual address. URLVariable, if there is one, moves it.
	BaseURL, URLVariable string
	// KeyVariable holds the key, and is empty if none is needed. Then
	// OptionalKeyVariable may hold one.
	KeyVariable, OptionalKeyVariable string

	// Local means that it usually runs on the user's own machine.
	Local bool
	// WindowRemedy says how to raise the window, where a user can.
	WindowRemedy string
}

// Presets returns the services that skiff knows.
func Presets() []Preset {
	return []Preset{
		{Name: "openai", Protocol: Responses, BaseURL: serviceURL, URLVariable: "OPENAI_BASE_URL", KeyVariable: "OPENAI_API_KEY"},
		{
			Name: "openai-chat", Protocol: Chat, BaseURL: serviceURL, URLVariable: "OPENAI_BASE_URL", OptionalKeyVariable: "OPENAI_API_KEY",
			WindowRemedy: "raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH=64000)",
		},
		{
			Name: "ollama", Protocol: Chat, Server: Ollama, Local: true,
			BaseURL: "http://127.0.0.1:11434/v1", URLVariable: "OLLAMA_HOST",
			WindowRemedy: "restart Ollama with OLLAMA_CONTEXT_LENGTH=64000",
		},
		{
			Name: "llamacpp", Protocol: Chat, Server: LlamaCpp, Local: true,
			BaseURL: "http://127.0.0.1:8080/v1", URLVariable: "LLAMACPP_BASE_URL", OptionalKeyVariable: "LLAMA_API_KEY",
			WindowRemedy: "restart llama-server with --ctx-size 64000",
		},
		{
			Name: "lmstudio", Protocol: Chat, Server: LMStudio, Local: true,
			BaseURL: "http://127.0.0.1:1234/v1", URLVariable: "LMSTUDIO_BASE_URL", OptionalKeyVariable: "LM_API_TOKEN",
			WindowRemedy: "load the model again with `lms load --context-length 64000`",
		},
		{Name: "openrouter", Protocol: Chat, Server: OpenRouter, BaseURL: "https://openrouter.ai/api/v1", KeyVariable: "OPENROUTER_API_KEY"},
		{Name: "deepseek", Protocol: Chat, Server: DeepSeek, BaseURL: "https://api.deepseek.com/v1", KeyVariable: "DEEPSEEK_API_KEY"},
		{Name: "gemini", Protocol: Chat, Server: Gemini, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", KeyVariable: "GEMINI_API_KEY"},
	}
}

// Config reads p's variables from env, a list of NAME=value, and also
// API_TIMEOUT_MS, CLAUDE_STREAM_IDLE_TIMEOUT_MS and those of proxies and
// certificates. A Preset of the caller's own making works too.
func (p Preset) Config(env []string) (Config, error) {
	e := environ.Env(env)
	get := func(name string) string {
		if name == "" {
			return ""
		}
		return strings.TrimSpace(e.Get(name))
	}
	c := Config{Name: p.Name, Protocol: p.Protocol, Server: p.Server, KeySource: cmp.Or(p.KeyVariable, p.OptionalKeyVariable)}
	c.APIKey = get(c.KeySource)
	source, moved := "the URL of "+p.Name, get(p.URLVariable)
	if moved != "" {
		source = p.URLVariable
	}
	if moved != "" && p.URLVariable == "OLLAMA_HOST" {
		moved = ollamaURL(moved)
	}
	c.BaseURL = cmp.Or(moved, p.BaseURL)

	switch {
	case c.APIKey != "":
	case p.KeyVariable != "":
		return Config{}, fmt.Errorf("%w for %s; set %s", ErrNoKey, p.Name, p.KeyVariable)
	case c.BaseURL == serviceURL && c.KeySource != "" && p.URLVariable != "":
		return Config{}, fmt.Errorf("%w for %s; set %s, or set %s to a server that needs none", ErrNoKey, p.Name, c.KeySource, p.URLVariable)
	}
	var errs [4]error
	_, errs[0] = parseBaseURL(source, c.BaseURL)
	c.FirstByteTimeout, errs[1] = e.Millis("API_TIMEOUT_MS", 0)
	c.IdleTimeout, errs[2] = e.Millis("CLAUDE_STREAM_IDLE_TIMEOUT_MS", 0)
	c.Client, errs[3] = transport.Client(e)
	if err := cmp.Or(errs[:]...); err != nil {
		return Config{}, err
	}
	return c, nil
}

// ollamaURL reads OLLAMA_HOST, in which the scheme, the host and the port may
// each be left out.
func ollamaURL(value string) string {
	value = strings.TrimSpace(strings.Trim(value, `"'`))
	scheme, rest, explicit := strings.Cut(value, "://")
	port := "80"
	switch {
	case !explicit:
		scheme, rest, port = "http", value, "11434"
	case scheme == "https":
		port = "443"
	}
	address, path, _ := strings.Cut(rest, "/")
	host, given, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	} else if _, err := strconv.ParseUint(given, 10, 16); err == nil {
		port = given
	}
	// The variable also tells the server where to listen, which may be everywhere.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	u := url.URL{Scheme: scheme, Host: net.JoinHostPort(host, port), Path: strings.TrimSuffix(strings.TrimRight("/"+path, "/"), "/v1") + "/v1"}
	return u.String()
}
