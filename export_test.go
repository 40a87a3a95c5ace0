package skiff

// SetManagedDir keeps a test away from the machine's managed settings.
func (o *Options) SetManagedDir(dir string) { o.managedDir = dir }
