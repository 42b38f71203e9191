package host

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/text"
	"asb/internal/tool"
)

// maxToolSecret bounds the files beside tools that are searched for credentials.
const maxToolSecret = 64 << 10

// A ToolSecret is a file with credentials that would come into view with a tool.
type ToolSecret struct {
	Path string
	Rest string // the file without them; empty to hide all of it
}

// toolSecrets looks at the top of each tool's directory, and at what activates an environment.
func (g *gatherer) toolSecrets() {
	activation := strings.Join(tool.Words(func(t tool.Toolchain) string { return t.Activation }), " ")
	for _, found := range g.Tools {
		if !found.Mode.IsDir() || found.Shims {
			continue
		}
		g.findSecrets(found.Path, func(t tool.Toolchain) string { return t.Dotenv })
		if !fspath.Exists(found.Path+"/conda-meta") && !fspath.Exists(found.Path+"/pyvenv.cfg") &&
			!fspath.Exists(found.Path+"/envs") {
			continue
		}
		for _, dir := range append(g.globs(found.Path, "envs/*"), found.Path) {
			for _, path := range g.globs(dir, activation) {
				g.addToolSecret(path, withoutCredentials)
			}
		}
	}
}

// findSecrets looks at the files in dir that are no programs, and whose names are in a list of the table's.
func (g *gatherer) findSecrets(dir string, list func(tool.Toolchain) string) {
	if g.inSystem(dir) || fspath.WithinAny(dir, g.Writable) || onWindows(dir) {
		return
	}
	patterns := tool.Words(list)
	for _, name := range names(dir) {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return fits(pattern, name) }) {
			continue
		}
		place := g.read.Place(filepath.Join(dir, name))
		if place.Mode&0o111 == 0 || name[0] == '.' {
			g.addToolSecret(place.Path, func(string) string { return "" })
		}
	}
}

func (g *gatherer) addToolSecret(path string, rest func(content string) string) {
	known := slices.ContainsFunc(g.Packages.Secrets, func(s ToolSecret) bool { return s.Path == path })
	if known || g.Shown(path) || g.inSystem(path) ||
		slices.ContainsFunc(g.Shares, func(s Share) bool { return s.Path == path }) {
		return
	}
	data, err := nofollow.ReadFile(path, maxToolSecret)
	name := filepath.Base(path)
	byName := (name == ".env" || name == ".netrc") && g.read.Place(path).Mode.IsRegular()
	if !byName && (err != nil || len(credential.Find(string(data))) == 0) {
		return
	}
	g.Packages.Secrets = append(g.Packages.Secrets, ToolSecret{path, rest(string(data))})
	g.once(
		"credentials in "+path,
		fmt.Sprintf("the credentials in %s, beside a tool, are hidden", path),
		"pass one with --secret NAME@HOST or --env NAME, or show the file with --show "+text.Quote(
			rule.QuotePath(path),
		),
	)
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
