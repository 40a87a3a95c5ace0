package markdown

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

var writeArchive = flag.Bool("write", false, "rewrite lexers.zip from the version of chroma in go.mod")

func TestLexerArchiveIsCurrent(t *testing.T) {
	want := lexerFiles(t)
	if *writeArchive {
		must(t, os.WriteFile("lexers.zip", zipped(t, want), 0o644))
		return
	}
	archive, err := zip.NewReader(strings.NewReader(lexerArchive), int64(len(lexerArchive)))
	must(t, err)
	got := map[string][]byte{}
	for _, file := range archive.File {
		got[file.Name], err = fs.ReadFile(archive, file.Name)
		must(t, err)
	}
	if !maps.EqualFunc(got, want, bytes.Equal) {
		t.Error("lexers.zip is out of date; run go generate ./internal/front/tui/markdown")
	}
}

func TestEveryLanguageIsLexedAsChromaLexesIt(t *testing.T) {
	// The sample has the places where one lexer calls on another.
	const sample = "FROM a\nRUN echo \"$b\" # c\nCMD [\"d\", 1]\nall: e\n\tls -l $(f)\n$ cd 'g'\n" +
		"<style>h { color: red }</style><script>var i = 2;</script>\nfunc j() { return `{{ .K }}` } /* l */\n"
	for language := range strings.SplitSeq(languages, ",") {
		if !slices.Equal(kinds(lexerFor(language), sample), kinds(lexers.Get(language), sample)) {
			t.Errorf("%s is lexed differently", language)
		}
	}
}

// lexerFiles returns what the archive should hold, by file name.
func lexerFiles(t *testing.T) map[string][]byte {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/alecthomas/chroma/v3").Output()
	must(t, err)
	module := os.DirFS(strings.TrimSpace(string(dir)))
	paths, err := fs.Glob(module, "lexers/embedded/*.xml")
	must(t, err)
	pathOf := map[string]string{}
	for _, file := range paths {
		lexer, err := chroma.NewXMLLexer(module, file)
		must(t, err)
		pathOf[lexer.Config().Name] = file
	}

	files := map[string][]byte{}
	configs := map[string]*chroma.Config{}
	reference := regexp.MustCompile(`\blexer="([^"]+)"`)
	for queue := strings.Split(languages, ","); len(queue) > 0; queue = queue[1:] {
		config := lexers.Get(queue[0]).Config()
		name := path.Base(pathOf[config.Name])
		if configs[name] != nil {
			continue
		}
		configs[name] = config
		files[name], err = fs.ReadFile(module, pathOf[config.Name])
		must(t, err)
		for _, match := range reference.FindAllSubmatch(files[name], -1) {
			queue = append(queue, string(match[1]))
		}
		if config.Delegate != "" {
			queue = append(queue, config.Delegate)
		}
	}
	files["index.json"], err = json.Marshal(configs)
	must(t, err)
	files["COPYING"], err = fs.ReadFile(module, "COPYING")
	must(t, err)
	return files
}

func zipped(t *testing.T, files map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := archive.Create(name)
		must(t, err)
		_, err = file.Write(files[name])
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
