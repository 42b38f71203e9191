package tool

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// A nodeManifest is what asb reads of a package.json.
type nodeManifest struct {
	Name, Version  string
	Private        bool
	PackageManager string
	Workspaces     json.RawMessage

	Dependencies, DevDependencies, OptionalDependencies map[string]string
}

// readManifest returns as much of the one in dir as can be read.
func readManifest(dir string) (m nodeManifest) {
	data, _ := nofollow.ReadFile(filepath.Join(dir, "package.json"), sight.MaxSettings)
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &m) // its manager reports a fault
	return m
}

func (m nodeManifest) needs() map[string]string {
	all := map[string]string{}
	for _, some := range []map[string]string{m.Dependencies, m.DevDependencies, m.OptionalDependencies} {
		maps.Copy(all, some)
	}
	return all
}

// Publishing returns the names of the npm packages that the command is about to publish.
func Publishing(h sight.Host, c Command) (names []string) {
	has := func(patterns string) bool {
		return slices.ContainsFunc(c.Args, func(arg string) bool { return listed(patterns, arg) })
	}
	isNpms := c.Toolchain == "node" || c.Toolchain == "bun"
	if c.Kind != Send || !isNpms || !strings.HasSuffix(" "+c.Verb, " publish") || has("--dry-run") {
		return nil
	}
	dirs := []string{h.Cwd}
	if i := slices.IndexFunc(c.Operands, func(dir string) bool { return IsPackage(fspath.From(h.Cwd, dir)) }); i >= 0 {
		dirs = []string{h.Place(fspath.From(h.Cwd, c.Operands[i])).Path}
	}
	if has("-w -ws --ws --workspace* -r --recursive -F --filter*") || strings.HasPrefix(c.Verb, "workspace") {
		dirs = append(dirs, workspaceMembers(h)...)
	}
	for _, dir := range dirs {
		if m := readManifest(dir); !m.Private && isPackageName(m.Name) {
			names = append(names, m.Name)
		}
	}
	return names
}

// workspaceMembers returns the directories that the project's workspace names.
func workspaceMembers(h sight.Host) (dirs []string) {
	for _, top := range projectDirs(h) {
		var patterns []string
		var table struct{ Packages []string } // pnpm's form, and one of Yarn's
		workspaces := readManifest(top).Workspaces
		_, _ = json.Unmarshal(workspaces, &patterns), json.Unmarshal(workspaces, &table)
		data, _ := nofollow.ReadFile(filepath.Join(top, "pnpm-workspace.yaml"), sight.MaxSettings)
		_ = yaml.Unmarshal(data, &table)
		for _, pattern := range append(patterns, table.Packages...) {
			if pattern = filepath.Clean(pattern); filepath.IsLocal(pattern) {
				dirs = append(dirs, h.Entries(top, pattern)...)
			}
		}
	}
	return dirs
}

// isPackageName admits no character that a file of settings would read as a pattern or as syntax.
func isPackageName(name string) bool {
	const longest, letters = 214, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && len(name) <= longest && strings.Trim(strings.TrimPrefix(name, "@"), letters+"-_./") == ""
}

const (
	publishedVersion = 1
	keepPublished    = 90 * 24 * time.Hour
)

// published is what the user has published through asb, from any project.
type published struct {
	SchemaVersion int                  `json:"schemaVersion"`
	Packages      map[string]time.Time `json:"packages"`
}

// PublishedSince returns the packages that the user has published since then, sorted. A record that
// cannot be read names none, which only holds more back.
func PublishedSince(state store.Dir, since time.Time) []string {
	record, _ := store.Read[published](state.Published(), publishedVersion)
	maps.DeleteFunc(record.Packages, func(_ string, at time.Time) bool { return at.Before(since) })
	return slices.Sorted(maps.Keys(record.Packages))
}

// NotePublished records that the user has published these packages.
func NotePublished(state store.Dir, names []string, now time.Time) error {
	if len(names) == 0 {
		return nil
	}
	lock, err := store.Lock(state.Published() + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	stored, err := store.Read[published](state.Published(), publishedVersion)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	record := published{publishedVersion, map[string]time.Time{}}
	for name, at := range stored.Packages {
		if now.Sub(at) < keepPublished {
			record.Packages[name] = at
		}
	}
	for _, name := range names {
		record.Packages[name] = now
	}
	return store.Write(state.Published(), record)
}
