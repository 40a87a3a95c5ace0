package skill

import "context"

// Expand returns the skill's prompt for a call.
func (s *Skill) Expand(context.Context, Call) (string, error) { return s.body() }
