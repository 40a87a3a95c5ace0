package plain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Count returns n with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Fence returns text as a Markdown code block, which nothing in the text can end.
func Fence(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	marks := strings.Repeat("`", longest+1)
	return marks + "\n" + strings.TrimSuffix(text, "\n") + "\n" + marks + "\n"
}

// Label names a call by its tool and up to width characters of what it acts on.
func Label(tool string, input json.RawMessage, width int) string {
	var in struct {
		Command, Pattern, URL, Description, Name string
		Path                                     string `json:"file_path"`
	}
	_ = json.Unmarshal(input, &in) // other tools go by their name alone
	if in.Path != "" {
		in.Path = filepath.Base(in.Path)
	}
	subject := cmp.Or(in.Path, in.Command, in.Pattern, in.URL, in.Description, in.Name)
	return fmt.Sprintf("%s %.*s", tool, width, strings.Join(strings.Fields(subject), " "))
}
