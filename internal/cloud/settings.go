package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/skiff/skiff/internal/endpoint"
	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/transport"
)

// Settings say how to reach a cloud.
type Settings struct {
	BaseURL string
	Header  http.Header
	Client  *http.Client
	Limits  transport.Limits
}

// metadataHosts give out a machine's own credentials, which no proxy may see.
const metadataHosts = "169.254.169.254,fd00:ec2::254,metadata.google.internal"

// SettingsFrom reads env, in which urlVariable names a gateway. Without one, the
// custom headers may be meant for another service, so only those that begin with
// the cloud's own headerPrefix are kept.
func SettingsFrom(env environ.Env, urlVariable, headerPrefix string) (Settings, error) {
	s := Settings{BaseURL: First(env, urlVariable)}
	direct := First(env, "NO_PROXY", "no_proxy") + "," + metadataHosts
	var errs [3]error
	errs[0] = CheckBaseURL(urlVariable, s.BaseURL)
	s.Header, errs[1] = endpoint.ParseHeader(env.Get("ANTHROPIC_CUSTOM_HEADERS"))
	s.Client, s.Limits, errs[2] = endpoint.FromEnv(env.With(map[string]string{"NO_PROXY": direct}))
	if s.BaseURL == "" {
		maps.DeleteFunc(s.Header, func(name string, _ []string) bool { return !strings.HasPrefix(name, headerPrefix) })
	}
	return s, cmp.Or(errs[:]...)
}

// First returns the first of the named variables that is not blank.
func First(env environ.Env, names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(env.Get(name)); value != "" {
			return value
		}
	}
	return ""
}

// CheckBaseURL accepts an empty address. It does not quote a bad one, which may
// hold a password.
func CheckBaseURL(source, address string) error {
	if address == "" {
		return nil
	}
	if _, ok := endpoint.ParseURL(address); !ok || strings.ContainsAny(address, "?#") {
		return fmt.Errorf("%s is not a web address; write it as https://host/path, or unset it", source)
	}
	return nil
}

// CheckRegion keeps a region, which becomes part of a host's name, from sending
// a credential to another host.
func CheckRegion(region, variable, example string) error {
	if strings.Trim(region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%q is not a region; set %s to one such as %s", region, variable, example)
	}
	return nil
}
