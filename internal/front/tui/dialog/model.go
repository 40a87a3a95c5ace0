package dialog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/editor"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const autoEffort provider.Effort = "auto"

// ModelPicked is the result of [Model].
type ModelPicked struct {
	ID     string          // the model's [provider.Model.Name]
	Effort provider.Effort // "auto" is the model's own
	Save   bool            // keep it beyond this session
}

// Model offers models, each with the price of rereading a context of so many
// tokens. It sends [ModelPicked] or [Closed].
func Model(models []provider.Model, currentName string, effort provider.Effort, contextTokens int) Dialog {
	m := &model{picker: picker{title: "Model", empty: "there are no models"}, models: models, effort: cmp.Or(effort, autoEffort)}
	m.result = func(i int) tea.Msg { return ModelPicked{ID: models[i].Name(), Effort: m.effort} }
	items := make([]Item, len(models))
	current := 0
	for i, offered := range models {
		switching := switchCost(offered, contextTokens)
		if offered.Name() == currentName {
			switching = "in use"
			current = i
		}
		items[i] = Item{Label: offered.Name(), Details: []string{styled.Tokens(offered.Window), prices(offered.Price), switching}}
	}
	m.offer(items, nil)
	m.at = current
	return m
}

type model struct {
	picker
	models []provider.Model
	effort provider.Effort // what the user chose; a model that lacks it takes its nearest
}

func (m *model) Update(msg tea.Msg) tea.Cmd {
	key, ok := m.input(msg)
	i, found := m.selected()
	switch {
	case !ok:
	case key == "ctrl+s" && found:
		return m.send(ModelPicked{ID: m.models[i].Name(), Effort: m.effort, Save: true})
	case key != "left" && key != "right":
		return m.take(key, msg)
	case found && len(m.models[i].Efforts) > 0:
		levels := append([]provider.Effort{autoEffort}, m.models[i].Efforts...)
		m.effort = levels[clamp(slices.Index(levels, m.effortOf(i))+direction(key), len(levels)-1)]
	}
	return nil
}

func (m *model) effortOf(i int) provider.Effort {
	return cmp.Or(m.models[i].NearestEffort(m.effort), autoEffort)
}

func (m *model) View(width, height int) ([]string, *editor.Position) {
	return m.draw(width, height, func(width int) screen {
		s := m.screen(width)
		s.keys = []string{"enter for this session", "ctrl+s saves"}
		if i, ok := m.selected(); ok && len(m.models[i].Efforts) > 0 {
			s.hint = "effort < " + brief(string(m.effortOf(i))) + " >"
		}
		return s
	})
}

// switchCost prices the first request to a model, none of which is in its cache.
func switchCost(m provider.Model, context int) string {
	if context <= 0 {
		return ""
	}
	if context > m.Window {
		return "too small for " + styled.Tokens(context)
	}
	usage := message.Usage{Input: context}
	if m.Price != nil && m.Price.CacheWrite > 0 {
		usage = message.Usage{CacheWrite: context}
	}
	lead := "rereads " + styled.Tokens(context) + ", "
	switch cost := m.Cost(usage); {
	case cost.Unknown:
		return lead + "cost unknown"
	case cost.USD < 0.01:
		return lead + "<$0.01"
	default:
		return lead + fmt.Sprintf("~$%.2f", cost.USD)
	}
}

// prices gives the dollars for a million tokens in, and for a million out.
func prices(p *provider.Price) string {
	if p == nil {
		return "unknown"
	}
	return strings.ReplaceAll(fmt.Sprintf("$%.2f/$%.2f", p.Input, p.Output), ".00", "")
}
