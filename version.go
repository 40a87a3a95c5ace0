package skiff

import (
	"runtime/debug"
	"strings"
	"sync"
)

const (
	modulePath     = "github.com/skiff/skiff"
	unknownVersion = "0.0.0-dev"
)

// Version returns the version of skiff that Go recorded in the running program:
// x.y.z for a release, with a suffix such as the commit for any other build. It is
// 0.0.0-dev if Go recorded none.
func Version() string { return builtVersion() }

var builtVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return versionIn(info)
	}
	return unknownVersion
})

func versionIn(info *debug.BuildInfo) string {
	for _, module := range append(info.Deps, &info.Main) {
		if module.Path != modulePath {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		if version, ok := strings.CutPrefix(module.Version, "v"); ok {
			return version
		}
	}
	return unknownVersion
}

// bareVersion cuts a version to x.y.z, the only form that usage tools accept in a
// transcript.
func bareVersion(version string) string {
	if i := strings.IndexAny(version, "-+"); i >= 0 {
		return version[:i]
	}
	return version
}
