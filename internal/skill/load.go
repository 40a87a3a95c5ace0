package skill

// Load finds the skills, agents, styles and plugins that apply.
func Load(Options) (*Catalog, error) { return &Catalog{}, nil }
