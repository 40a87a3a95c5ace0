package skiff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
)

// An Extension is a skill, agent, style, plugin, hook or MCP server that is loaded.
type Extension struct {
	Kind   string `json:"kind"` // skill, agent, style, plugin, hook or server
	Name   string `json:"name"`
	Source string `json:"source,omitempty"` // its file; empty if it is built in
	// State is a server's, and Note says what else there is to know.
	State string `json:"state,omitempty"`
	Note  string `json:"note,omitempty"`
}

// Extensions lists what is loaded, kind by kind.
func (s *Session) Extensions() (all []Extension) {
	catalog := s.catalog()
	for _, x := range catalog.Skills {
		all = append(all, Extension{Kind: "skill", Name: x.Name, Source: x.Path, Note: x.Description})
	}
	for _, x := range catalog.Agents {
		all = append(all, Extension{Kind: "agent", Name: x.Name, Source: x.Path, Note: x.Description})
	}
	for _, x := range catalog.Styles {
		all = append(all, Extension{Kind: "style", Name: x.Name, Source: x.Path, Note: x.Description})
	}
	for _, x := range catalog.Plugins {
		all = append(all, Extension{Kind: "plugin", Name: x.Name, Source: x.Dir})
	}
	for _, x := range s.current().hooks.List() {
		all = append(all, Extension{Kind: "hook", Name: strings.TrimSpace(fmt.Sprint(x.Event, " ", x.Matcher)), Source: x.Source, State: x.Note, Note: x.What})
	}
	for _, x := range s.hub.Status() {
		all = append(all, Extension{Kind: "server", Name: x.Name, Source: x.Source, State: x.State, Note: cmp.Or(x.Error, plain.Count(len(x.Tools), "tool"))})
	}
	if s.opts.preview {
		for _, x := range s.servers {
			all = append(all, Extension{Kind: "server", Name: x.Name, Source: x.Source, Note: "not started"})
		}
	}
	return all
}
