package host

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
	"asb/internal/tool"
)

const (
	maxSettings      = 1 << 20
	maxAgentSettings = 64 << 20 // .claude.json also holds history
)

func (g *gatherer) settingsFiles() error {
	g.Settings = map[string]string{}
	for _, t := range tool.All() {
		for _, file := range t.Settings {
			g.warnOfSettingsAbove(file)
			sources := file.From
			if sources == nil && g.Platform == plan.Darwin && file.DarwinPath != "" {
				sources = []tool.Source{{Path: file.DarwinPath}}
			} else if sources == nil {
				sources = []tool.Source{{Path: file.Path}}
			}
			for _, source := range sources {
				if content, ok := g.readSettings(g.locate(t, source)); ok {
					g.Settings[file.Path] = content
					break
				}
			}
		}
	}
	return nil
}

// warnOfSettingsAbove names restrictions that a tool would find above the project, which is out of view.
func (g *gatherer) warnOfSettingsAbove(file tool.Settings) {
	if file.Above == "" {
		return
	}
	for dir := range fspath.Parents(g.Project.Path) {
		path := filepath.Join(dir, file.Above)
		if dir == g.Project.Path || path == filepath.Join(g.User.RealHome.Path, file.Path) || !fspath.Exists(path) ||
			g.inShare(path) ||
			g.inSystem(path) {
			continue
		}
		data, _ := nofollow.ReadFile(g.read.Place(path).Path, maxSettings)
		if keys := file.Restricted(string(data)); keys != nil {
			g.warn(fmt.Sprintf("%s is out of view, so its %s does not hold inside", path, strings.Join(keys, ", ")),
				"move that to ~/"+file.Path+", or show the file, with any token in it: --ro "+text.Quote(path))
		}
	}
}

// locate returns the path that a source stands for, or "".
func (g *gatherer) locate(t tool.Toolchain, source tool.Source) string {
	switch {
	case source.Env != "":
		return g.Env[source.Env]
	case source.Program == "":
		return g.inToolchain(t, source.Path)
	}
	for _, dir := range filepath.SplitList(g.Env["PATH"]) {
		if program, ok := g.read.Genuine(
			filepath.Join(dir, source.Program),
		); ok &&
			!fspath.WithinAny(program.Path, g.Writable) {
			return filepath.Join(program.Path, source.Path)
		}
	}
	return ""
}

// inToolchain is inHome for a path that a variable such as CARGO_HOME may have moved.
func (g *gatherer) inToolchain(t tool.Toolchain, path string) string {
	for _, root := range t.Roots {
		if rest, ok := strings.CutPrefix(
			path,
			root.Paths+"/",
		); ok && root.Paths != "" &&
			filepath.IsAbs(g.Env[root.Env]) {
			return filepath.Join(g.Env[root.Env], rest)
		}
	}
	return g.read.InHome(path)
}

func (g *gatherer) readSettings(path string) (string, bool) { return g.readOwn(path, maxSettings) }

// readOwn reads a file of the user's, unless a sandbox may have written it: what it says can
// allow hosts and show files.
func (g *gatherer) readOwn(path string, limit int64) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	place, ok := g.read.Genuine(path)
	if !place.Exists || !place.Mode.IsRegular() {
		return "", false
	}
	notice := hint.Notice{Warning: true}
	if !ok || g.read.MayHaveChanged(place.Path) {
		notice.Text = fmt.Sprintf("%s is not carried in: a sandbox may have changed it", path)
		notice.Hint = "read it, and while no sandbox runs: touch -h " + text.Command(
			slices.Compact([]string{path, place.Path}),
		)
	} else if data, err := nofollow.ReadFile(place.Path, limit); err != nil {
		notice.Text = fmt.Sprintf("%s is not carried in: %v", path, err)
	} else {
		return string(data), true
	}
	if !slices.Contains(g.Notices, notice) {
		g.Notices = append(g.Notices, notice)
	}
	return "", false
}

// readHarmless reads a file whose text goes inside as it is.
func (g *gatherer) readHarmless(path string) (string, bool) {
	if g.withheld(g.read.Place(path).Path) {
		return "", false
	}
	return g.readSettings(path)
}

func (g *gatherer) withheld(path string) bool {
	_, denied := g.DeniedBy(path)
	return denied || g.isSecret(path) || fspath.WithinAny(path, g.Hidden)
}
