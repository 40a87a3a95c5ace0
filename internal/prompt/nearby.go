package prompt

import "github.com/skiff/skiff/internal/config"

// Nearby reads the instruction files that reading a file brings in.
func Nearby(cfg *config.Config, place Place, file string) Found { return Found{} }
