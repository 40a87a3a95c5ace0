package provider

import (
	"slices"
	"sync"
)

// entryNames are the parsed names of the entries, in their order.
var entryNames = sync.OnceValue(func() []modelName {
	names := make([]modelName, len(entries))
	for i, e := range entries {
		names[i] = parseName(e.ID)
	}
	return names
})

// recognise returns what can be said of a model whose id is not in the catalogue.
func recognise(name modelName) Model {
	model := Model{Window: assumedWindow, MaxOutput: assumedMaxOutput, Family: name.family}
	if name.family == "" {
		// It takes an effort, but has neither GPT's habits nor its hosted tools.
		if name.line == gptOSS {
			model.Efforts = []Effort{EffortLow, EffortMedium, EffortHigh}
		}
		return model
	}
	if known, ok := renamed(name); ok {
		return known
	}
	if name.family == Claude && name.version > 0 && name.version < 405 {
		// These predate effort and adaptive thinking. Thinking began with 3.7.
		if name.version >= 307 {
			model.Thinking = []string{"disabled", "enabled"}
		}
		return model
	}
	relative := nearestRelative(name)
	model.Thinking = relative.Thinking
	model.Efforts = relative.Efforts
	model.MaxEffortUnthinking = relative.MaxEffortUnthinking
	if name.family == Claude && name.version == 0 {
		// It may be an older one, whose server will refuse adaptive thinking.
		model.Thinking = append(slices.Clip(model.Thinking), "enabled")
	}
	return model
}

// renamed returns the entry that has the most words in common with the start of name.
func renamed(name modelName) (model Model, ok bool) {
	var suffix []string
	for i, known := range entryNames() {
		same := known.family == name.family && known.line == name.line && known.version == name.version
		n := len(known.rest)
		if same && n <= len(name.rest) && slices.Equal(known.rest, name.rest[:n]) && (!ok || len(name.rest)-n < len(suffix)) {
			model = entries[i].Model
			suffix = name.rest[n:]
			ok = true
		}
	}
	if isVariant(name.family, suffix) {
		model.Price = nil
		model.NoImages = false
	}
	return model, ok
}

// isVariant reports whether the words after a known name may make another model of it,
// as "mini" does. Claude's one variant is its fast mode.
func isVariant(family Family, suffix []string) bool {
	if family == Claude {
		return slices.Contains(suffix, "fast")
	}
	return slices.ContainsFunc(suffix, func(word string) bool { return !isLabel(word) })
}

// nearestRelative returns the newest model of name's family and line that is no newer
// than it, or the zero Model.
func nearestRelative(name modelName) Model {
	if name.family == Claude && name.line == "" {
		name.line = "sonnet"
	}
	for i, known := range entryNames() {
		older := known.version > 0 && (known.version <= name.version || name.version == 0)
		if known.family == name.family && known.line == name.line && older {
			return entries[i].Model
		}
	}
	return Model{}
}
