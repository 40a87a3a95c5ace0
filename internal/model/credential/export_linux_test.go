package credential

import "time"

// SetAnswerTime changes how long the Secret Service may take.
func (s *Store) SetAnswerTime(d time.Duration) { s.keychain = secretService{s.env, d} }
