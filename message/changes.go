package message

// Changes are what a turn did to files, or what a rewind would do.
type Changes struct {
	Files []FileChange `json:"files,omitempty"`
	// LeftOut names what is not covered, each with the reason.
	LeftOut []string `json:"left_out,omitempty"`
}

// Lines returns the lines added and removed in all the files.
func (c Changes) Lines() (added, removed int) {
	for _, file := range c.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	return added, removed
}

// A FileChange is one file's part of [Changes].
type FileChange struct {
	// Path is relative to the project if the file lies in it.
	Path    string `json:"path"`
	Added   int    `json:"added,omitempty"`   // lines
	Removed int    `json:"removed,omitempty"` // lines
	Created bool   `json:"created,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	// ByShell means that a command, and no file tool, made the change.
	ByShell bool `json:"by_shell,omitempty"`

	// Edited and Diff are set only in a preview. Edited means that somebody has
	// changed the file since, and that a rewind would overwrite that. Diff is in
	// unified form, and empty for a binary file.
	Edited bool   `json:"edited,omitempty"`
	Diff   string `json:"diff,omitempty"`
}
