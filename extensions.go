package skiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/mcp"
	"github.com/skiff/skiff/internal/extend/skill"
	"github.com/skiff/skiff/internal/tools/deferred"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// skillListingBytes is the room for the skills' descriptions in a large window.
const skillListingBytes = 8000

// catalog returns the skills, agent files, styles and plugins in force.
func (s *Session) catalog() *skill.Catalog {
	top, _ := s.top(nil)
	return top.loaded.Load()
}

// loadCatalog reads them again. They are files that the user may edit at any time.
func (s *Session) loadCatalog(cfg *config.Config) error {
	if s.opts.lineage != nil {
		return nil
	}
	catalog, err := skill.Load(skill.Options{
		Config: cfg, Dir: s.opts.Dir, Added: s.otherDirs(cfg), PluginDirs: s.opts.PluginDirs, Agents: s.opts.Agents, Hides: s.hider(cfg),
	})
	if err != nil {
		return err
	}
	s.warn(catalog.Warnings...)
	for _, sk := range catalog.Skills {
		sk.ForModel = sk.ForModel && (s.opts.Skills == nil || slices.Contains(s.opts.Skills, sk.Name))
	}
	if len(catalog.Withheld) > 0 && len(cfg.Withheld) == 0 {
		s.warn(fmt.Sprintf("the project is not trusted, so some of its set-up is off (%s); if you trust its authors, pass --trust", catalog.Withheld[0]))
	}
	s.loaded.Store(catalog)
	return nil
}

// openExtensions loads the catalog, takes on the agent file that was asked for, and
// sets the MCP servers connecting.
func (s *Session) openExtensions(cfg *config.Config) error {
	if from := s.opts.lineage; from != nil {
		s.role, s.hub = from.role, s.opts.Parent.hub
		if own := s.roleServers(); own != nil {
			return s.startServers(&s.ownHub, mcp.Sources{Config: cfg, Dir: s.opts.Dir, Flags: own, Strict: true})
		}
		return nil
	}
	if err := s.loadCatalog(cfg); err != nil {
		return err
	}
	if name := cmp.Or(s.opts.Agent, cfg.Agent); name != "" {
		s.role = s.catalog().Agent(name)
		if s.role == nil {
			return fmt.Errorf("there is no agent called %q; /agents lists them", name)
		}
	}
	sources := mcp.Sources{
		Config: cfg, Dir: s.opts.Dir, Flags: append(s.roleServers(), s.opts.MCPConfig...),
		Strict: s.opts.StrictMCPConfig, Chrome: s.opts.Chrome, Ask: s.opts.AskServers,
	}
	for _, plugin := range s.catalog().Plugins {
		sources.Plugins = append(sources.Plugins, mcp.Plugin{Name: plugin.Name, Dir: plugin.Dir, Servers: plugin.Servers, Env: plugin.Env})
	}
	return s.startServers(&s.hub, sources)
}

// lists returns what the model is told of the things that it can load, and of how
// the user wants it to write.
func (s *Session) lists(t *thread) (sections []transcript.Section) {
	add := func(name, text string) {
		if text != "" {
			sections = append(sections, transcript.Section{Name: name, Text: asLogged(text)})
		}
	}
	cfg := s.currentConfig()
	catalog := s.catalog()
	model := s.currentModel()
	withheld := s.withholds(t, model)
	offers := func(name string) bool { return slices.Contains(t.agent.Tools.Names(), name) && !withheld(name) }
	if listing := catalog.SkillListing(min(skillListingBytes, model.Window/20)); listing != "" && offers("Skill") {
		add("skills", "Skills, which the Skill tool loads:\n"+listing)
	}
	if offers("Agent") {
		add("types of sub-agent", "Types of sub-agent, for the Agent tool:\n"+catalog.AgentListing())
	}
	if offers(deferred.SearchName) {
		prefix := t.Facts().Prefix
		add("deferred tools", deferred.Listing(slices.DeleteFunc(t.agent.Tools.Deferred(), func(served tool.Tool) bool {
			name := served.Spec().Name
			return mcp.Upfront(served) && !withheld(name) && (prefix == nil || slices.ContainsFunc(prefix.Tools, func(t provider.Tool) bool { return t.Name == name }))
		})))
		for _, said := range s.hub.Instructions() {
			add("instructions of the server "+said.Server, fmt.Sprintf("The MCP server %q says of its tools:\n%s", said.Server, said.Text))
		}
	}
	if style, text := s.style(cfg); style != nil && style.KeepCoding {
		add("output style", "The user wants you to write in this style:\n"+text)
	}
	if text := cfg.CommitTrailer(); text != "" {
		add("attribution for commits", "End each commit message with:\n"+text)
	}
	if text := cfg.Attribution.PR; text != "" {
		add("attribution for pull requests", "End each pull request's description with:\n"+text)
	}
	// A small model takes the advice on saving memories for its task.
	saves := (offers("Write") || offers(patchTool)) && !agent.NeedsGuidance(model)
	return append(sections, s.memorySections(t, saves)...)
}

func (s *Session) style(cfg *config.Config) (*skill.Style, string) {
	if cfg.OutputStyle == "" || strings.EqualFold(cfg.OutputStyle, "default") || s.opts.lineage != nil {
		return nil, ""
	}
	style := s.catalog().Style(cfg.OutputStyle)
	if style == nil {
		s.warn(fmt.Sprintf("ignoring the outputStyle setting: there is no style called %q", cfg.OutputStyle))
		return nil, ""
	}
	text, err := style.Text()
	if err != nil {
		s.warn("ignoring the outputStyle setting: " + err.Error())
		return nil, ""
	}
	return style, text
}

// persona returns what stands in the system prompt in the place of skiff's guidance
// on coding, or "": the prompt of an agent file, or a style that says so.
func (s *Session) persona(cfg *config.Config) string {
	if s.role != nil {
		text, err := s.role.Prompt()
		if err == nil {
			return asLogged(text)
		}
		s.warn(err.Error())
	}
	if style, text := s.style(cfg); style != nil && !style.KeepCoding {
		return asLogged(text)
	}
	return ""
}
