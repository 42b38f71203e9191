package host

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/store"
	"asb/internal/text"
	"asb/internal/tool"
)

const (
	maxBrought     = 256    // files and directories that come into view for an agent
	maxImportDepth = 5      // as far as agents follow them
	maxLinkDepth   = 3      // of a link to a file, in a directory of skills or the like
	maxInBrought   = 50_000 // the entries that are searched for secrets in one directory
)

// Brought is a file or directory of the user's that the agent sees, read-only.
type Brought struct {
	Place
	At     string // where in the home the agent looks for it, if not where the host has it
	Linked bool   // it holds links, which lead to the right place only from its own
	Reason string
	Hidden []string // the secrets in it
}

// agentFiles finds what the agent's instructions and settings lead to. It comes after the secrets are known.
func (g *gatherer) agentFiles() {
	a := g.Agent
	for _, extra := range a.Extras {
		dir, each := strings.CutSuffix(extra, "/*")
		place, reason := a.Places[dir], "your "+filepath.Base(dir)+" for "+a.Name
		switch {
		case !place.Exists:
			g.leftOut(g.agentPath(a.Agent, dir), reason, "a sandbox could have linked it")
		case each:
			for _, path := range g.entries(place.Path, "*") {
				g.bring(path, filepath.Join(dir, filepath.Base(path)), reason)
			}
		default:
			g.add(Brought{Place: place, At: dir, Reason: reason}, true)
		}
	}
	for _, setting := range a.Settings {
		if filepath.Ext(setting.Path) == ".md" {
			g.followImports(a.Texts[setting.Path], g.agentPath(a.Agent, setting.Path), setting.Path, 1)
		}
		g.followSettings(a.Documents[setting.Path], filepath.Dir(g.agentPath(a.Agent, setting.Path)), "")
	}
	g.filesAbove()
	g.projectNeeds()
	g.findUnknown(a.Dirs[0], a.Known())
}

// above returns the files that the agent looks for in the directories above the project, apart from its own.
func (g *gatherer) above() (paths []string) {
	for dir := range fspath.Parents(g.Project.Path) {
		for name := range strings.FieldsSeq(g.Agent.Above) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	own := filepath.Join(g.User.RealHome.Path, g.Agent.Dirs[0])
	return slices.DeleteFunc(paths, func(path string) bool { return fspath.Within(path, own) })
}

// filesAbove leaves those that may hold credentials to agentSettings, which copies them if they are in the home.
func (g *gatherer) filesAbove() {
	reason := g.Agent.Name + " reads it above the project"
	for _, path := range g.above() {
		copied := document.Structured(path) && fspath.Within(path, g.User.RealHome.Path)
		if !copied && g.bring(path, "", reason) {
			g.followImports(instructions(g.read.Place(path).Path), path, "", 1)
		}
	}
}

func instructions(path string) string {
	data, _ := nofollow.ReadFile(path, maxAgentSettings)
	return string(data)
}

// followImports brings what the instructions in file import. at is where file appears in the home, if it has moved.
func (g *gatherer) followImports(content, file, at string, depth int) {
	for _, name := range agent.Imports(content) {
		path, to := g.read.Expand(filepath.Dir(g.read.Place(file).Path), name), ""
		if !fspath.Exists(path) {
			path = g.read.Expand(filepath.Dir(file), name)
		}
		if beside := filepath.Join(
			filepath.Dir(at),
			name,
		); at != "" && filepath.IsLocal(beside) &&
			!strings.ContainsAny(name[:1], "/~") {
			to = beside
		}
		place := g.read.Place(path)
		if place.Mode.IsRegular() && g.bring(path, to, "your instructions for "+g.Agent.Name+" import it") &&
			depth < maxImportDepth {
			g.followImports(instructions(place.Path), path, to, depth+1)
		}
	}
}

// bring puts path in view, and reports whether that is new and its content can be followed. It guarantees
// that nothing comes which is hidden or a secret, or which a sandbox could have written or linked.
func (g *gatherer) bring(path, at, reason string) bool {
	a, place := g.Agent, g.read.Place(path)
	same := func(b Brought) bool { return b.Path == place.Path && b.At == at && slices.Equal(b.Links, place.Links) }
	switch {
	case !g.wanting(place) || slices.ContainsFunc(a.Brought, same):
	case g.withheld(place.Path) || place.Mode.IsRegular() && looksSecret(place.Path) || document.Structured(place.Path) && holdsCredential(place.Path):
		g.once(
			"secret "+path,
			fmt.Sprintf("%s is left out (%s): it is hidden, or looks like a secret", path, reason),
			"",
		)
	case g.tooWide(place.Path):
		g.leftOut(path, reason, "it holds your project, settings or secrets")
	case g.exposed(path) && at != "" && g.agentSees(place.Path): // the user has shown it, and it only needs its place
		g.add(Brought{Place: place, At: at, Reason: reason}, false)
	case g.exposed(path):
		g.leftOut(path, reason, "a sandbox could have written it")
	case len(a.Brought) >= maxBrought:
		g.once(
			"brought",
			fmt.Sprintf(
				"%s's settings lead to over %d files, so %s and later ones are left out",
				a.Name,
				maxBrought,
				path,
			),
			"show their directory with --ro",
		)
	default:
		return g.add(Brought{Place: place, At: at, Reason: reason}, at != "")
	}
	return false
}

// wanting reports whether place is a file or a directory of which the agent gets no copy.
func (g *gatherer) wanting(place Place) bool {
	copied := func(s agent.Setting) bool { return g.Agent.Places[s.Path].Path == place.Path }
	return place.Exists && (place.Mode.IsDir() || place.Mode.IsRegular()) &&
		!slices.ContainsFunc(g.Agent.Settings, copied)
}

// exposed takes a directory for written if it ever could be, since its time says nothing of its files.
// The agent's own are read-only even when its state is shared.
func (g *gatherer) exposed(path string) bool {
	_, untrusted := g.read.Untrusted(path)
	place, own := g.read.Place(path), g.Agent.Places[g.Agent.Dirs[0]]
	lent := place.Mode.IsDir() && g.read.EverLent(filepath.Join(place.Path, "any")) &&
		(!own.Exists || !fspath.Within(place.Path, own.Path))
	return untrusted || lent || fspath.Exists(string(g.State.Project(place.Path))) ||
		slices.ContainsFunc(place.Way(), func(step string) bool { return fspath.WithinAny(step, g.Writable) })
}

// tooWide reports whether dir holds more than a skill or a package would.
func (g *gatherer) tooWide(dir string) bool {
	held := []string{g.Project.Path, g.User.RealHome.Path, g.Agent.Places[g.Agent.Dirs[0]].Path, "/tmp", "/var"}
	for _, secret := range g.Secrets {
		held = append(held, secret.Path)
	}
	for _, root := range g.Packages.Roots {
		held = append(held, root.Path)
	}
	return fspath.WithinAny(dir, []string{"/proc", "/sys", "/dev", "/run"}) ||
		slices.ContainsFunc(held, func(path string) bool { return fspath.Within(path, dir) })
}

func looksSecret(path string) bool {
	kind, lookalike := lookalikeOf(filepath.Base(path))
	return isEnvFile(filepath.Base(path)) || lookalike && (!kind.content || holdsCredential(path))
}

// add hides the secrets in a directory and, if asked, brings what its links lead to. Below its own
// entries, where a stranger's repository may lie, only links to files are followed.
func (g *gatherer) add(b Brought, follow bool) bool {
	s := &search{
		root: b.Path, cache: g.State.Project(g.Project.Path).PatternSearch(store.Key("agent " + b.Path)),
		skip: append(tool.DependencyDirs(func(d tool.Dependencies) bool { return d.Installed }), ".git"),
		wanted: func(_ string, e fs.DirEntry) bool {
			_, lookalike := lookalikeOf(e.Name())
			return e.Type() == fs.ModeSymlink || !e.IsDir() && (lookalike || isEnvFile(e.Name()))
		},
	}
	if b.Mode.IsDir() && !g.inSystem(b.Path) {
		s.run(bound{maxInBrought, maxInBrought})
		g.caches = append(g.caches, s)
		if !s.complete && b.At == "" {
			g.leftOut(b.Path, b.Reason, "it is too large to search for secrets")
			return false
		}
	}
	if config := filepath.Join(b.Path, ".git/config"); holdsCredential(config) {
		b.Hidden = append(b.Hidden, config)
	}
	var links []string
	for _, path := range s.found {
		place, depth := g.read.Place(path), strings.Count(path[len(b.Path):], "/")
		switch {
		case len(place.Links) == 0 && looksSecret(path) && !g.Shown(path):
			b.Hidden = append(b.Hidden, path)
		case follow && !fspath.Within(place.Path, b.Path) && (depth == 1 || depth <= maxLinkDepth && place.Mode.IsRegular()):
			links = append(links, path)
		}
	}
	if len(b.Hidden) > 0 {
		g.once(
			"hidden in "+b.Path,
			"hidden, as they look like secrets: "+text.Some(b.Hidden),
			"to let "+g.Agent.Name+" read one: --show "+text.Quote(b.Hidden[0]),
		)
	}
	b.Linked = len(links) > 0
	g.Agent.Brought = append(g.Agent.Brought, b)
	for _, link := range links {
		g.bring(link, "", "linked from "+b.Reason)
	}
	return true
}

// leftOut says once how to show what is not in view anyway. It never suggests a secret.
func (g *gatherer) leftOut(path, reason, why string) {
	place := g.read.Place(path)
	if g.wanting(place) && !g.agentSees(place.Path) && !g.withheld(place.Path) && !looksSecret(place.Path) {
		g.once(
			"left out "+path,
			fmt.Sprintf("%s is left out (%s): %s", path, reason, why),
			"to show it: --ro "+text.Quote(path),
		)
	}
}

func (g *gatherer) agentSees(path string) bool {
	return g.inSystem(path) || g.inTool(path) || fspath.WithinAny(path, g.Writable) ||
		fspath.Within(path, g.Project.Path) ||
		slices.ContainsFunc(g.Shares, func(s Share) bool { return fspath.Within(path, s.Path) }) ||
		slices.ContainsFunc(g.Agent.Brought, func(b Brought) bool { return fspath.Within(path, b.Path) })
}

// projectNeeds speaks of what the project's own files name outside it. A sandbox can write those, so nothing comes.
func (g *gatherer) projectNeeds() {
	for name := range strings.FieldsSeq(g.Agent.Above) {
		file := filepath.Join(g.Project.Path, name)
		for _, imported := range agent.Imports(instructions(file)) {
			if path := g.read.Expand(
				filepath.Dir(file),
				imported,
			); g.read.Place(path).Mode.IsRegular() &&
				!g.withheld(file) {
				g.leftOut(path, "the project's "+name+" imports it", fromProject)
			}
		}
	}
	for _, setting := range g.Agent.Project {
		doc := g.projectSetting(setting)
		g.followSettings(doc, g.Project.Path, setting.Path)
		g.Agent.ProjectReplaces = g.Agent.ProjectReplaces || doc.Text(g.Agent.Note.Replaces) != ""
	}
}

const fromProject = "a project's files bring nothing into view"

// findUnknown lists what is in the agent's real directory and not in its row, so that a new kind of file shows.
func (g *gatherer) findUnknown(dir string, known []string) {
	a := g.Agent
	for _, name := range names(g.agentPath(a.Agent, dir)) {
		path := filepath.Join(dir, name)
		onHost := g.agentPath(a.Agent, path)
		switch {
		case rule.MatchesName(known, path) || slices.Contains(known, path+"/*") || g.agentSees(g.read.Place(onHost).Path):
		case slices.ContainsFunc(known, func(k string) bool { return fspath.Within(k, path) }):
			g.findUnknown(path, known)
		default:
			a.Unknown = append(a.Unknown, onHost)
		}
	}
}
