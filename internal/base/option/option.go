// Package option names the library's options in errors and warnings.
package option

// Names maps a field of the library's Options to what the user calls it, such as a flag.
type Names map[string]string

// Of returns the name under which the user knows a field.
func (n Names) Of(field string) string {
	if name, ok := n[field]; ok {
		return name
	}
	return "Options." + field
}
