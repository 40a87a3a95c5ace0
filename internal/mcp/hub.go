// Package mcp finds the Model Context Protocol servers that a user has set up,
// keeps them running, and offers what they have as tools, prompts and resources.
package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

type Sources struct {
	Config         *config.Config
	Dir            string
	Flags          []string
	Strict, Chrome bool
	Plugins        []Plugin
}

type Plugin struct {
	Name, Dir string
	Servers   json.RawMessage
	Env       map[string]string
}

type Server struct{ Name, Source string }

func Find(Sources) (servers []Server, warnings []string, err error) { return nil, nil, nil }

type Options struct {
	Dir     string
	Env     environ.Env
	Home    string
	Version string
	Warn    func(string)
}

type Instruction struct{ Server, Text string }

type Prompt struct {
	Name, Description, ArgumentHint string
	Get                             func(ctx context.Context, arguments string) (message.Content, error)
}

type Status struct {
	Name, State, Source, Error string
	Tools                      int
}

type Hub struct{}

func Start(servers []Server, opts Options) *Hub { return &Hub{} }
func (*Hub) Settle(context.Context)             {}
func (*Hub) Tools() []tool.Tool                 { return nil }
func (*Hub) Instructions() []Instruction        { return nil }
func (*Hub) Prompts() []Prompt                  { return nil }
func (*Hub) Status() []Status                   { return nil }
func (*Hub) Close()                             {}

func (*Hub) Resource(ctx context.Context, mention string) (content message.Content, found bool, err error) {
	return nil, false, nil
}

func (*Hub) Reconnect(ctx context.Context, name string) error { return errors.ErrUnsupported }
