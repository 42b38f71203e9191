package tool

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/text"
	"asb/internal/tool/known"
)

// maxSecretFile bounds the files beside tools that are searched for credentials.
const maxSecretFile = 64 << 10

// A Secret is a file with credentials that would come into view with a tool.
type Secret struct {
	Path string
	Rest string // the file without them; empty to hide all of it
}

// secretsBesideTools looks at the top of each tool's directory, and at what activates an environment.
func (f *finder) secretsBesideTools() {
	activation := strings.Join(known.Words(func(t known.Toolchain) string { return t.Activation }), " ")
	for _, found := range f.Dirs {
		if !found.Mode.IsDir() || found.Shims {
			continue
		}
		f.findSecrets(found.Path, func(t known.Toolchain) string { return t.Dotenv })
		has := func(name string) bool { return fspath.Exists(filepath.Join(found.Path, name)) }
		if !slices.ContainsFunc([]string{"conda-meta", "pyvenv.cfg", "envs"}, has) {
			continue
		}
		for _, dir := range append(f.Globs(found.Path, "envs/*"), found.Path) {
			for _, path := range f.Globs(dir, activation) {
				f.addSecret(path, withoutCredentials)
			}
		}
	}
}

// findSecrets looks at the files in dir that are no programs, and whose names are in a list of the table's.
func (f *finder) findSecrets(dir string, list func(known.Toolchain) string) {
	if f.InSystem(dir) || f.IsWritable(dir) || onWindows(dir) {
		return
	}
	patterns := known.Words(list)
	for _, name := range sight.Names(dir) {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return sight.Fits(pattern, name) }) {
			continue
		}
		place := f.Place(filepath.Join(dir, name))
		if place.Mode&0o111 == 0 || name[0] == '.' {
			f.addSecret(place.Path, func(string) string { return "" })
		}
	}
}

func (f *finder) addSecret(path string, rest func(content string) string) {
	seen := slices.ContainsFunc(f.Packages.Secrets, func(s Secret) bool { return s.Path == path })
	if seen || f.Shown(path) || f.InSystem(path) || slices.Contains(f.Shares, path) {
		return
	}
	data, err := nofollow.ReadFile(path, maxSecretFile)
	name := filepath.Base(path)
	byName := (name == ".env" || name == ".netrc") && f.Place(path).Mode.IsRegular()
	if !byName && (err != nil || len(credential.Find(string(data))) == 0) {
		return
	}
	f.Packages.Secrets = append(f.Packages.Secrets, Secret{path, rest(string(data))})
	shown := text.Quote(rule.QuotePath(path))
	f.Once("credentials in "+path, fmt.Sprintf("the credentials in %s, beside a tool, are hidden", path),
		"pass one with --secret NAME@HOST or --env NAME, or show the file: asb grant --save --show "+shown)
}

// withoutCredentials takes keys out of JSON, and lines out of a shell script.
func withoutCredentials(content string) string {
	if doc, err := document.Parse(".json", content); err == nil {
		doc.Walk(func(table document.Document, key string) {
			if credential.Holds(key, table.Text(key)) {
				delete(table, key)
			}
		})
		rest, _ := doc.Format(".json")
		return rest
	}
	var rest strings.Builder
	spans, start := credential.Find(content), 0
	for line := range strings.Lines(content) {
		end := start + len(line)
		if slices.ContainsFunc(spans, func(s credential.Span) bool { return s.Start < end && s.End > start }) {
			line = ": # asb left out a credential\n"
		}
		rest.WriteString(line)
		start = end
	}
	return rest.String()
}
