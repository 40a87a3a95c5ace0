package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
)

// seatbeltBase is what any program needs. It leaves out the services that
// start programs or resolve names on a command's behalf.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read user-preference-read ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.trustd.agent"))
(allow file-read*)
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltProfile writes a layout for sandbox-exec, in which the last rule that
// matches wins.
func seatbeltProfile(l *layout, o Options, proxyPort int) string {
	var b strings.Builder
	b.WriteString(seatbeltBase)
	rule := func(action, filter, path string) { b.WriteString(seatbeltRule(action, filter, path)) }

	zones := l.zones()
	var fixed []string
	for _, g := range l.guards {
		route := fspath.Follow(g.path)
		fixed = append(append(fixed, route.Links()...), route.Target)
		if zones.at(route.Target) == writable {
			zones[route.Target] = readable
		}
	}
	for _, path := range zones.outsideIn() {
		switch zones[path] {
		case writable:
			rule("allow file-read* file-write*", "subpath", path)
		case readable:
			rule("allow file-read*", "subpath", path)
			rule("deny file-write*", "subpath", path)
		case hidden:
			fixed = append(fixed, path)
			rule("deny file-read* file-write*", "subpath", path)
			rule("allow file-read-metadata", "subpath", path) // to reach what is shown inside
		}
	}
	for _, path := range slices.Concat(l.writable, l.private, fixed, zones.pins(fixed)) {
		rule("deny file-write-unlink", "literal", path)
	}

	rule("allow network-outbound", "remote ip", fmt.Sprint("localhost:", proxyPort))
	if o.Settings.Network.AllowLocalBinding {
		rule("allow network-bind network-inbound", "local ip", "localhost:*")
		rule("allow network-outbound", "remote ip", "localhost:*")
	}
	for _, path := range slices.Concat(l.private, l.sockets) {
		rule("allow network-bind network-outbound", "subpath", path)
	}
	return b.String()
}

// isolationProfile allows everything but writes to the zones that are read-only.
func isolationProfile(z zones) string {
	var b strings.Builder
	b.WriteString("(version 1)\n(allow default)\n")
	for _, path := range z.outsideIn() {
		action := "allow file-write*"
		if z[path] == readable {
			action = "deny file-write*"
		}
		b.WriteString(seatbeltRule(action, "subpath", path))
	}
	return b.String()
}

func seatbeltRule(action, filter, path string) string {
	return fmt.Sprintf("(%s (%s \"%s\"))\n", action, filter, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path))
}
