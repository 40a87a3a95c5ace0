package styled

import (
	"net/url"
	"path/filepath"
	"strings"
)

const (
	linkStart = "\x1b]8;;"
	linkStop  = "\x1b\\"
	noLink    = linkStart + linkStop

	// maxAddress is about where terminals give up. Every row of a wrapped link repeats its address.
	maxAddress = 2000
)

// Link makes text, which must be safe and may be styled, open the file at an
// absolute path. With any other path it returns text as it is.
func Link(path, text string) string {
	if !filepath.IsAbs(path) {
		return text
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return hyperlink(file.String(), text)
}

// Address shows an untrusted URL, and links it if it is a web address that is
// what it seems: in ASCII, with no user name to pass for its host.
func Address(address string) string {
	text := Blue.With(Underline).Paint(SafeLine(address))
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return text
	}
	return hyperlink(address, text)
}

func hyperlink(address, text string) string {
	if text == "" || len(address) > maxAddress || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return text
	}
	return linkStart + address + linkStop + text + noLink
}
