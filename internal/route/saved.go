package route

// connectSaved sets up a provider whose key is in no variable. It returns missing
// if none was saved either. The caller holds r.mu.
func (r *Router) connectSaved(_ string, missing error) (link, error) {
	return link{}, missing
}
