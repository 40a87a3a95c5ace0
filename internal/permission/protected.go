package permission

// ProtectedNames returns the folders and files through which a write could make
// some other program run code. They are slash paths, relative to any folder.
func ProtectedNames() (folders, files []string) {
	folders = []string{
		".git", ".claude", ".skiff", ".vscode", ".idea", ".husky", ".cargo", ".devcontainer", ".yarn", ".mvn", ".config/git",
	}
	files = []string{
		".gitconfig", ".gitmodules", ".mcp.json", ".claude.json", ".envrc", ".profile",
		".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout",
		".zshrc", ".zprofile", ".zshenv", ".zlogin", ".zlogout",
		".npmrc", ".yarnrc", ".yarnrc.yml", ".pnp.cjs", ".pnp.loader.mjs", ".pnpmfile.cjs", "bunfig.toml", ".bunfig.toml",
		".bazelrc", ".bazelversion", ".bazeliskrc", ".pre-commit-config.yaml",
		"lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml",
		"gradle-wrapper.properties", "maven-wrapper.properties", ".devcontainer.json", ".ripgreprc", "pyrightconfig.json",
	}
	return folders, files
}
