package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/base/textfile"
	"github.com/skiff/skiff/internal/config"
)

// set gives a name an entry, or none for "". Comments and other keys stay.
func (p place) set(name, entry string) error {
	if err := p.rewrite(name, entry); err != nil {
		return fmt.Errorf("cannot save %s: %w", p.path, err)
	}
	return nil
}

func (p place) rewrite(name, entry string) error {
	path := p.path
	text := ""
	mode := fs.FileMode(0o600)
	if p.scope == config.Project {
		mode = 0o644
	}
	var before []byte
	if _, err := os.Lstat(path); !textfile.Missing(err) {
		if text, err = textfile.Read(path, maxFileKB); err != nil {
			return err
		}
		if garbled := textfile.Garbled(text); garbled != "" {
			return errors.New(garbled)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		info, errStat := os.Stat(path)
		before, err = os.ReadFile(path)
		if err = errors.Join(err, errStat); err != nil {
			return err
		}
		mode = info.Mode().Perm()
		if mode&0o200 == 0 {
			return errors.New("the file is read-only; make it writable")
		}
	}
	data, err := withEntry(text, p.keys, name, entry)
	if err != nil {
		return err
	}
	if bytes.Contains(before, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if len(data) > maxFileKB<<10 {
		return fmt.Errorf("the file would be larger than %d KB; remove some servers", maxFileKB)
	}
	return safefile.Replace(path, data, mode)
}

func withEntry(text string, keys []string, name, entry string) ([]byte, error) {
	root, err := jsonc.ParseObject(text)
	if err != nil {
		return nil, err
	}
	servers := root.Value.(*hujson.Object)
	for _, key := range keys {
		servers = objectAt(servers, key)
		if servers == nil {
			return nil, fmt.Errorf("%q should be written in { }; correct it", key)
		}
	}
	servers.Members = slices.DeleteFunc(servers.Members, func(m hujson.ObjectMember) bool { return jsonc.Name(m) == name })
	if entry != "" {
		value, err := hujson.Parse([]byte(entry))
		if err != nil {
			return nil, err
		}
		key := hujson.Value{BeforeExtra: hujson.Extra("\n"), Value: hujson.String(name)}
		servers.Members = append(servers.Members, hujson.ObjectMember{Name: key, Value: value})
	}
	// Other programs read these files, so plain JSON must stay plain.
	if standard := root.Clone(); json.Valid([]byte(text)) || strings.TrimSpace(text) == "" {
		standard.Minimize()
		var indented bytes.Buffer
		err := json.Indent(&indented, standard.Pack(), "", "  ")
		return append(indented.Bytes(), '\n'), err
	}
	root.Format()
	return root.Pack(), nil
}

// objectAt returns the object under a key, which it adds if need be. It returns
// nil if something else is there.
func objectAt(parent *hujson.Object, key string) *hujson.Object {
	for _, m := range slices.Backward(parent.Members) {
		if jsonc.Name(m) == key || !strings.Contains(key, "/") && strings.EqualFold(jsonc.Name(m), key) {
			object, _ := m.Value.Value.(*hujson.Object)
			return object
		}
	}
	object := &hujson.Object{}
	parent.Members = append(parent.Members, hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: hujson.Value{Value: object}})
	return object
}
