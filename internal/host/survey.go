package host

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/survey"
	"asb/internal/text"
	"asb/internal/tool/known"
)

// surveyRoots walks the project and the shares. A named home is the sandbox's own, and is not walked.
func (g *gatherer) surveyRoots() error {
	files := g.settings.Filesystem
	hiding, err := survey.ParseHiding(g.Project.Path, files.DenyRead, files.AllowRead)
	if err != nil {
		return err
	}
	q := survey.Question{State: g.State, Hiding: hiding, Path: g.Env["PATH"]}
	for _, secret := range g.Secrets {
		if secret.Own {
			q.Skip = append(q.Skip, secret.Path)
		}
	}
	for _, cache := range known.Words(func(t known.Toolchain) string { return t.Caches }) {
		q.Caches = append(q.Caches, filepath.Join(g.User.RealHome.Path, cache))
	}
	g.hiding, g.Survey = hiding, survey.New(q)
	roots := []survey.Root{{Path: g.Project.Path, Wants: survey.Readable | survey.Repository}}
	g.Lent = g.Writable[1:]
	if g.lendsProject() {
		g.Lent, roots[0].Wants = g.Writable, writableKinds(g.settings)
	}
	for _, share := range g.Shares {
		switch {
		case !share.Mode.IsDir():
		case share.Writable:
			roots = append(roots, survey.Root{Path: share.Path, Wants: writableKinds(g.settings)})
		default:
			roots = append(roots, survey.Root{Path: share.Path, Wants: survey.Readable})
		}
	}
	g.Survey.Add(roots...)
	for _, root := range roots {
		g.tracker.Roots = append(g.tracker.Roots, root.Path)
	}
	g.Nested = g.Survey.Find(survey.Repository)
	return g.hideEnvFiles()
}

func (g *gatherer) lendsProject() bool { return !g.settings.Filesystem.ReadOnly && !g.Project.Copied }

func writableKinds(s config.Settings) survey.Kind {
	if s.Filesystem.KeepHardLinks {
		return survey.Writable &^ survey.HardLink
	}
	return survey.Writable
}

// surveyRest walks what came into view with git and with the tools. It says where a survey ended early.
func (g *gatherer) surveyRest() {
	var roots []survey.Root
	for _, r := range g.Repositories {
		if r.Outside && g.lendsProject() {
			links := writableKinds(g.settings) & survey.HardLink
			roots = append(roots, survey.Root{Path: r.CommonDir, Wants: links, GitDir: true})
		}
	}
	for _, tool := range g.Tools {
		if tool.Mode.IsDir() && !g.inSystem(tool.Path) {
			roots = append(roots, survey.Root{Path: tool.Path, Wants: survey.EnvFile | survey.Denied})
			g.tracker.Roots = append(g.tracker.Roots, tool.Path)
		}
	}
	g.Survey.Add(roots...)
	if dirs := g.Survey.Find(survey.Unsearched); len(dirs) > 0 {
		g.warn(fmt.Sprintf("not searched for files to hide, as too deep or beyond %d directories: %s",
			survey.MaxDirs, text.Some(g.relatives(dirs))), "hide it whole: --hide "+text.Quote(dirs[0]))
	}
}

// surveyDenied walks the parts in view of the tree at base, for a pattern that starts there. Most lie
// in a root already. The system's trees, and dependency trees, are searched only for such a pattern.
func (g *gatherer) surveyDenied(base string, absolute bool) error {
	resolved, inView := g.read.Place(base).Path, g.inView()
	roots := []string{resolved}
	if absolute && !fspath.WithinAny(resolved, inView) {
		roots = slices.DeleteFunc(inView, func(dir string) bool {
			return !fspath.Within(dir, resolved) || dir == "/sys"
		})
	}
	for _, dir := range outermost(roots) {
		root := survey.Root{Path: dir, Wants: survey.Denied}
		if resolved != base {
			root.Named = filepath.Join(base, strings.TrimPrefix(dir, resolved))
		}
		g.Survey.Add(root)
		if missed := g.Survey.FindIn([]string{dir}, survey.Unsearched); len(missed) > 0 {
			err := fmt.Errorf("deny_read needs a search of %s, and %s is too deep or too large",
				cmp.Or(root.Named, dir), missed[0])
			return hint.With(err, "start the pattern with a directory, or hide that one whole")
		}
	}
	return nil
}

// shared returns the project, and what the user has shared.
func (g *gatherer) shared() []string {
	dirs := slices.Clone(g.Writable)
	for _, share := range g.Shares {
		dirs = append(dirs, share.Path)
	}
	return dirs
}

func (g *gatherer) inView() []string {
	dirs := g.shared()
	for _, tool := range g.Tools {
		dirs = append(dirs, tool.Path)
	}
	if g.Agent != nil {
		for _, brought := range g.Agent.Brought {
			dirs = append(dirs, brought.Path)
		}
	}
	for _, tree := range g.System.Trees {
		dirs = append(dirs, tree.Path)
	}
	return dirs
}
