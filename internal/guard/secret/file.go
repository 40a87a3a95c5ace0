// Package secret knows what credentials look like: which files hold them, and how
// to mask them in text that is on its way to a model.
package secret

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/safefile"
)

// A likelihood is what a file's path tells of its content.
type likelihood int

const (
	unlikely likelihood = iota
	possible            // only the content tells
	certain
)

const (
	credentialNames = `.flaskenv .dev.vars .netrc _netrc .git-credentials .pgpass pgpass.conf .pypirc .htpasswd .vault-token
		.s3cfg .boto .dockercfg .dockerconfigjson .credentials.json application_default_credentials.json credentials.tfrc.json master.key
		id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk`
	credentialExtensions = ".env .p12 .pfx .jks .keystore .ppk .kdbx .keytab"
	// These files hold settings, and only sometimes a credential among them.
	settingsNames = `.envrc .npmrc .yarnrc .yarnrc.yml .my.cnf .terraformrc auth.json auth.toml gradle.properties kubeconfig
		credentials credentials.json credentials.toml credentials.yml credentials.yaml token.json
		.secrets secrets.json secrets.toml secrets.yml secrets.yaml .mcp.json mcp.json settings.local.json
		nuget.config settings.xml bunfig.toml .bunfig.toml .databrickscfg .sentryclirc`
	settingsExtensions = ".tfvars .tfstate .kubeconfig"
	keyExtensions      = ".pem .key .p8 .asc"

	// homeFiles are where tools keep credentials, from the home folder.
	homeFiles = `.aws/credentials .azure/accessTokens.json .azure/msal_token_cache.json .cache/huggingface/token
		.cargo/credentials .cargo/credentials.toml .config/gcloud/application_default_credentials.json
		.config/gcloud/credentials.db .config/gcloud/access_tokens.db .config/gh/hosts.yml .config/git/credentials
		.config/rclone/rclone.conf .docker/config.json .gem/credentials .kube/config .m2/settings.xml`

	// headSize is how much of a file is read to judge it.
	headSize = 16 << 10
)

// IsFile reports whether the file at an absolute path holds credentials. One that is
// not there, as in an old commit, is judged by its name.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	switch odds := byName(path); {
	case err != nil:
		return odds == certain || odds == possible && !hasExtension(path, ".json")
	case !info.Mode().IsRegular() || isSample(path):
		return false
	case odds == certain:
		return true
	case odds == unlikely && !mayBeKey(path):
		return false
	default:
		head, _ := safefile.Head(path, headSize)
		return isPrivateKey(head) || odds == possible && holdsCredential(head)
	}
}

func byName(path string) likelihood {
	name := strings.ToLower(filepath.Base(path))
	// A backup holds what the original did.
	for _, suffix := range []string{"~", ".bak", ".backup", ".old", ".orig"} {
		name = strings.TrimSuffix(name, suffix)
	}
	isEnv := len(name) > 4 && strings.HasPrefix(name, ".env") && strings.ContainsAny(name[4:5], ".-_")
	switch {
	case isEnv || match.Among(name, credentialNames) || hasExtension(name, credentialExtensions) || isHomeFile(path):
		if isSample(name) {
			return unlikely
		}
		return certain
	case match.Among(name, settingsNames) || hasExtension(name, settingsExtensions) || hasExtension(name, keyExtensions),
		strings.HasSuffix(name, ".json") && match.ContainsAny(name, "client_secret", "service-account", "service_account", "serviceaccount", "adminsdk"),
		strings.Contains(filepath.ToSlash(path), "/.ssh/") && !strings.HasSuffix(name, ".pub"),
		match.ContainsAny(filepath.ToSlash(path), "/.aws/", "/.config/gcloud/", "/.bundle/config"):
		if isSample(name) || isTranslation(path) {
			return unlikely
		}
		return possible
	}
	return unlikely
}

func isHomeFile(path string) bool {
	path = filepath.ToSlash(path)
	if !strings.Contains(path, "/.") {
		return false
	}
	for name := range strings.FieldsSeq(homeFiles) {
		if rest, ok := strings.CutSuffix(path, name); ok && strings.HasSuffix(rest, "/") {
			return true
		}
	}
	return false
}

func hasExtension(name, extensions string) bool {
	ext := filepath.Ext(name)
	return ext != "" && match.Among(ext, extensions)
}

// isSample reports whether a file's name says that it only shows the form of the real one.
func isSample(path string) bool {
	return hasWord(filepath.Base(path), "example examples sample template tmpl tpl dist defaults schema") ||
		strings.HasSuffix(path, ".d.ts")
}

// isTranslation reports whether a file is one such as locales/en/auth.json, in which
// "password" stands before a label.
func isTranslation(path string) bool {
	const folders = "locale locales i18n l10n lang langs translations messages"
	dir := filepath.Dir(path)
	return hasExtension(path, ".json .yml .yaml") &&
		(match.Among(filepath.Base(dir), folders) || match.Among(filepath.Base(filepath.Dir(dir)), folders))
}

// IsFixture reports whether a path, relative to its project, is a test's or a sample's.
// What looks like a password there is made up, and the model may have to edit it.
func IsFixture(path string) bool {
	return isSample(path) || hasWord(path, "test tests spec testdata fixture fixtures")
}

func hasWord(name, list string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return match.Among(word, list) })
}

// mayBeKey looks at no more of a file than it takes to rule out most, as every file that is read is asked about.
func mayBeKey(path string) bool {
	const enough = 512
	start, _ := safefile.Head(path, enough)
	start = strings.TrimLeft(start, "\ufeff \t\r\n")
	return start == "" || start[0] == '{' || strings.HasPrefix(start, "-----") || match.ContainsAny(start, "PuTTY-User-Key-File", "AGE-SECRET-KEY-1", "# public key:")
}

// isPrivateKey reports whether a file is a key, as opposed to code that quotes one.
func isPrivateKey(head string) bool {
	head = strings.TrimLeft(head, "\ufeff \t\r\n")
	first, _, _ := strings.Cut(head, "\n")
	switch {
	case strings.HasPrefix(first, "-----BEGIN "):
		return strings.Contains(head, "PRIVATE KEY")
	case strings.HasPrefix(first, "{"): // A cloud's service account has its key in JSON.
		return strings.Contains(head, `"private_key"`) && strings.Contains(head, "PRIVATE KEY-----")
	}
	return strings.HasPrefix(first, "PuTTY-User-Key-File") || strings.Contains(head, "\nAGE-SECRET-KEY-1")
}

// holdsCredential judges the start of a file whose name makes that possible.
func holdsCredential(head string) bool {
	if strings.Contains(head, "-----BEGIN ") {
		return strings.Contains(head, "PRIVATE KEY")
	}
	if lone := strings.TrimSpace(head); isRandom(lone) || maskAddresses(head) != head {
		return true
	}
	// Composer names a token by its host, under one of these keys.
	return len(secretValues(head)) > 0 || match.ContainsAny(head, `"github-oauth"`, `"gitlab-oauth"`, `"gitlab-token"`, `"bearer":`)
}

// secretValues returns the secrets among some settings.
func secretValues(text string) (values []string) {
	for _, a := range assignmentsIn(text) {
		if a.isSecret() {
			values = append(values, a.value)
		}
	}
	return values
}

// xmlSetting matches a setting as Maven and NuGet write them, and captures its name and value.
var xmlSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(\w+)>([^<]+)</|<add\s+key="([^"]+)"\s+value="([^"]+)"`)
})

// assignmentsIn returns the names and values of some settings, of which a line may hold several.
func assignmentsIn(text string) (found []assignment) {
	for _, m := range xmlSetting().FindAllStringSubmatch(text, -1) {
		found = append(found, assignment{name: m[1] + m[3], value: strings.TrimSpace(m[2] + m[4])})
	}
	for field := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == ',' || c == '{' }) {
		if a, ok := parseAssignment(field); ok {
			found = append(found, a)
		}
	}
	return found
}
