package skiff

import (
	"runtime/debug"
	"testing"
)

func TestVersionComesFromTheBuild(t *testing.T) {
	program := func(version string) debug.BuildInfo {
		return debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: version}}
	}
	library := func(replace *debug.Module) debug.BuildInfo {
		return debug.BuildInfo{
			Main: debug.Module{Path: "example.com/host", Version: "v9.0.0"},
			Deps: []*debug.Module{{Path: modulePath + "-extras", Version: "v8.0.0"}, {Path: modulePath, Version: "v1.2.3", Replace: replace}},
		}
	}
	for name, c := range map[string]struct {
		info       debug.BuildInfo
		want, bare string
	}{
		"tag":                {program("v1.2.3"), "1.2.3", "1.2.3"},
		"edited since a tag": {program("v1.2.3+dirty"), "1.2.3+dirty", "1.2.3"},
		"commit":             {program("v1.2.4-0.20260102030405-0123456789ab"), "1.2.4-0.20260102030405-0123456789ab", "1.2.4"},
		"no repository":      {program("(devel)"), "0.0.0-dev", "0.0.0"},
		"no modules":         {debug.BuildInfo{}, "0.0.0-dev", "0.0.0"},
		"dependency":         {library(nil), "1.2.3", "1.2.3"},
		"fork":               {library(&debug.Module{Path: "example.com/fork", Version: "v1.3.0"}), "1.3.0", "1.3.0"},
		"local copy":         {library(&debug.Module{Path: "../skiff", Version: "(devel)"}), "0.0.0-dev", "0.0.0"},
	} {
		if got := versionIn(&c.info); got != c.want || bareVersion(got) != c.bare {
			t.Errorf("%s: got %s and %s, want %s and %s", name, got, bareVersion(got), c.want, c.bare)
		}
	}
}
