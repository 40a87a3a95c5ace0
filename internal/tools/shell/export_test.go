package shell

// UseProgram makes s run a shell that it would choose only if bash were missing.
func (s *Shell) UseProgram(path string) {
	s.program = func() (program, error) { return newProgram(path), nil }
}
