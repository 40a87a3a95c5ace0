package credential

// UseSecurityProgram makes the store use a stand-in for the keychain of macOS.
func (s *Store) UseSecurityProgram(path string) { s.keychain = macKeychain{path, s.env} }
