package search

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// newFilteredQuery returns the query for the files that Grep's glob and type allow.
func newFilteredQuery(at place, globs, fileType string) (query, error) {
	var include, exclude []string
	for _, glob := range splitGlobs(globs) {
		glob, negated := strings.CutPrefix(glob, "!")
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, filepath.ToSlash(at.given)+"/"), "./")
		glob, isFolder := strings.CutSuffix(glob, "/")
		if err := checkGlob(glob); err != nil {
			return query{}, err
		}
		switch {
		case negated:
			exclude = append(exclude, glob, "**/"+glob+"/**")
		case isFolder:
			include = append(include, glob+"/**")
		default:
			include = append(include, glob)
		}
	}
	types := typeGlobs(fileType)

	// A glob with a slash may start from the place or the working folder.
	prefix := filepath.ToSlash(at.relative("")) + "/"
	matchesAny := func(globs []string, name string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool {
			if !strings.Contains(glob, "/") {
				return doublestar.MatchUnvalidated(glob, path.Base(name))
			}
			return doublestar.MatchUnvalidated(glob, name) ||
				!strings.HasPrefix(glob, "*") && doublestar.MatchUnvalidated(glob, prefix+name)
		})
	}
	q := query{place: at, bases: types, keep: func(name string) bool {
		return (include == nil || matchesAny(include, name)) && (types == nil || matchesAny(types, name)) && !matchesAny(exclude, name)
	}}
	if types == nil {
		q.bases = baseGlobs(include)
	}
	return q, nil
}

// baseGlobs returns the last parts of globs, or nil if that is not sure to
// mean the same to rg.
func baseGlobs(globs []string) (bases []string) {
	for _, glob := range globs {
		dir, base := path.Split(glob)
		if strings.Contains(dir, "{") || strings.ContainsAny(base, `:?[\`) || strings.Count(base, "{") > 1 ||
			strings.Contains(base, "{,") || strings.Contains(base, ",}") {
			return nil
		}
		bases = append(bases, base)
	}
	return bases
}

// splitGlobs splits a list at the spaces and commas outside braces.
func splitGlobs(list string) (globs []string) {
	depth, start := 0, 0
	for i, r := range list + " " {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case i == len(list) || depth == 0 && (r == ',' || r == ' '):
			if i > start {
				globs = append(globs, list[start:i])
			}
			start = i + 1
		}
	}
	return globs
}

// typeGlobs returns the base names of a kind of file. A kind that is not listed
// is its own extension, as go and java are.
func typeGlobs(kind string) []string {
	switch kind = strings.ToLower(strings.TrimPrefix(kind, ".")); kind {
	case "":
		return nil
	case "c":
		return []string{"*.{c,h}"}
	case "clojure":
		return []string{"*.{clj,cljc,cljs}"}
	case "cpp", "c++":
		return []string{"*.{cpp,cc,cxx,hpp,hh,hxx,h,inl}"}
	case "csharp":
		return []string{"*.cs"}
	case "css":
		return []string{"*.{css,scss}"}
	case "docker":
		return []string{"*Dockerfile*"}
	case "elixir":
		return []string{"*.{ex,exs,eex,heex}"}
	case "erlang":
		return []string{"*.{erl,hrl}"}
	case "golang":
		return []string{"*.go"}
	case "haskell":
		return []string{"*.{hs,lhs}"}
	case "html":
		return []string{"*.{html,htm}"}
	case "js", "javascript":
		return []string{"*.{js,jsx,mjs,cjs,vue}"}
	case "julia":
		return []string{"*.jl"}
	case "kotlin":
		return []string{"*.{kt,kts}"}
	case "make":
		return []string{"{Makefile,makefile,GNUmakefile}", "*.{mk,mak}"}
	case "md", "markdown":
		return []string{"*.{md,mdx,markdown}"}
	case "objc":
		return []string{"*.{m,h}"}
	case "ocaml":
		return []string{"*.{ml,mli}"}
	case "perl":
		return []string{"*.{pl,pm,t}"}
	case "protobuf":
		return []string{"*.proto"}
	case "py", "python":
		return []string{"*.{py,pyi}"}
	case "r":
		return []string{"*.{r,R,Rmd}"}
	case "ruby":
		return []string{"*.{rb,rake,gemspec}", "{Gemfile,Rakefile}"}
	case "rust":
		return []string{"*.rs"}
	case "sh", "shell", "bash":
		return []string{"*.{sh,bash,zsh}"}
	case "tf", "terraform":
		return []string{"*.{tf,tfvars}"}
	case "ts", "typescript":
		return []string{"*.{ts,tsx,mts,cts}"}
	case "yaml", "yml":
		return []string{"*.{yaml,yml}"}
	}
	return []string{"*." + kind}
}
