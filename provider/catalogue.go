package provider

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What is assumed of a model that the catalogue lacks.
const (
	assumedWindow    = 200_000
	assumedMaxOutput = 32_000
)

// Lookup returns the model with the given id or alias ("sonnet", "opus",
// "haiku", "fable"). It accepts any id: one that the catalogue lacks has an
// unknown price and a window of 200,000 tokens. A suffix "[1m]" is removed and
// makes the window 1,000,000.
func Lookup(name string) Model {
	id, wide := strings.CutSuffix(name, "[1m]")
	if target, ok := catalogue().Aliases[strings.ToLower(id)]; ok {
		id = target
	}
	model := Model{Window: assumedWindow, MaxOutput: assumedMaxOutput}
	undated := snapshotDate().ReplaceAllString(id, "")
	if i := slices.IndexFunc(catalogue().Models, func(m Model) bool { return m.ID == undated }); i >= 0 {
		model = catalogue().Models[i]
	}
	model.ID = id
	switch model.Provider {
	case "anthropic":
		model.Family = Claude
	case "openai":
		model.Family = GPT
	}
	if wide {
		model.Window = 1_000_000
	}
	return model
}

// Catalogue returns the models that skiff knows, the newest first.
func Catalogue() []Model { return slices.Clone(catalogue().Models) }

var snapshotDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-20\d{6}$`) })

//go:embed models.json
var catalogueJSON []byte

type catalogueFile struct {
	Aliases map[string]string `json:"aliases"`
	Models  []Model           `json:"models"`
}

var catalogue = sync.OnceValue(func() (c catalogueFile) {
	if err := json.Unmarshal(catalogueJSON, &c); err != nil {
		panic("provider: models.json: " + err.Error())
	}
	return c
})
