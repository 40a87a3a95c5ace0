package secret

// Mask stands in the place of a secret.
const Mask = "[masked-secret]"

// A Masker hides the secrets in one text. The zero value masks only what is in addresses.
type Masker struct {
	// Env and Files hold values that are masked wherever they stand. Files are absolute
	// paths of files of credentials.
	Env   []string
	Files []string
	// Withholds, if set, says that the text is a program's output, in which diffs and
	// searches show lines of files. It reports whether those of a file are masked.
	// The path is as the output has it.
	Withholds func(path string) bool
	// KeepsForms leaves alone what is only known by its form, such as a password in an
	// address. It is for text that holds credentials with the user's consent.
	KeepsForms bool
	// MayBeCut means that lines may have lost their ends, and with them the @ of an address.
	MayBeCut bool
	// Upstream has the secrets of a command's output that no file holds.
	Upstream Upstream
}

// Apply returns text with [Mask] in the place of each secret. It keeps every line.
func (m Masker) Apply(text string) string { return m.Func()(text) }

// Func returns [Masker.Apply] for many texts. It reads the files once.
func (m Masker) Func() func(text string) string {
	values := known{}
	values.addEnv(m.Env)
	for _, path := range m.Files {
		values.addFile(path)
	}
	return func(text string) string {
		if m.Withholds != nil {
			text = m.maskLines(text)
		} else if !m.KeepsForms {
			text = maskAddresses(text)
		}
		if m.MayBeCut && !m.KeepsForms {
			text = maskCutAddresses(text)
		}
		return m.Upstream.mask(values.replace(text))
	}
}
