package provider

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:generate go run ../internal/model/catalogue -o models.go

// What is assumed of a model that the catalogue lacks.
const (
	assumedWindow    = 200_000
	assumedMaxOutput = 32_000
)

// An entry is one model of the catalogue.
type entry struct {
	Model
	// retired means that its vendor no longer serves it. A cloud or a gateway may.
	retired bool
}

// Catalogue returns the models that their vendors serve, each vendor's newest first.
func Catalogue() (models []Model) {
	for _, e := range entries {
		if !e.retired {
			models = append(models, e.Model)
		}
	}
	return models
}

// Lookup returns what is known of the model with the given name, which is an id or an
// alias ("sonnet", "opus", "haiku", "fable"). An id is returned as it is spelled, but
// for a suffix "[1m]", which is removed and makes the window 1,000,000.
//
// A model is recognised under the names that clouds and gateways give it, such as
// "us.anthropic.claude-opus-4-8" or "azure/gpt-6-luna". It has a Provider only under
// its vendor's own id, with or without a date.
//
// Any other id has an unknown price and a window of 200,000 tokens. If it names a
// family, it gets the thinking and the efforts of its nearest relative.
func Lookup(name string) Model {
	id, wide := strings.CutSuffix(name, "[1m]")
	id = unalias(id)
	model, ok := byID(id)
	if !ok {
		model, ok = byID(snapshotDate().ReplaceAllString(id, ""))
	}
	if !ok {
		model = recognise(parseName(id))
		model.Provider = ""
	}
	model.ID = id
	if wide {
		model.Window = 1_000_000
	}
	return model
}

// unalias returns the id of the newest Claude of the line that name is, or else name.
func unalias(name string) string {
	line := strings.ToLower(name)
	if !slices.Contains([]string{"haiku", "sonnet", "opus", "fable"}, line) {
		return name
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return strings.HasPrefix(e.ID, "claude-"+line) })
	return entries[i].ID
}

func byID(id string) (Model, bool) {
	i := slices.IndexFunc(entries, func(e entry) bool { return e.ID == id })
	if i < 0 {
		return Model{}, false
	}
	return entries[i].Model, true
}

var snapshotDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-20\d\d-?\d\d-?\d\d$`) })
