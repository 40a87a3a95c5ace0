package route

// A login is what a link owes to a saved credential.
type login struct{ ambient bool }

// A savedKey is a key that is in no variable, and where it is kept.
type savedKey struct{ value, source string }

func (r *Router) loginChanged(string, link) bool { return false }

func (r *Router) connectWithLogin(name string) (link, error) { return r.connect(name, savedKey{}) }
