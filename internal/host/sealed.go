package host

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/sight"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/text"
	"asb/internal/tool"
)

// maxBesideTools is how many entries a tool's directory may have for its files to be read. A larger one
// is a distribution's, where only the names count.
const maxBesideTools = 500

// sealFiles finds the files with secrets that are to fail to open, so that no tool takes one for
// empty. It comes after all else that hides.
func (g *gatherer) sealFiles() error {
	g.seal(g.secretsBesideTools(), "beside a tool")
	if g.Command.RunsStrangers(g.command) {
		g.SealIgnored()
	}
	if len(g.Hidden)+len(g.Sealed) > survey.MaxHidden {
		err := fmt.Errorf("%d files with secrets are in view, and the limit is %d", len(g.Sealed), survey.MaxHidden)
		return hint.With(err, "hide their directories instead: asb block-path DIR")
	}
	return nil
}

// Afresh returns the Facts of a running sandbox for SealIgnored, with what its grants have shown since.
func (f Facts) Afresh() Facts {
	f.Sealed, f.Notices, f.sniffers, f.hiding = nil, nil, nil, f.Survey.Question().Hiding
	f.memory.Sealed, f.memory.Told = slices.Clone(f.memory.Sealed), slices.Clone(f.memory.Told)
	return f
}

// SealIgnored adds to Sealed the ignored files that hold secrets, for an agent or a package manager.
// It guarantees that a file which was sealed once stays so, whatever a sandbox makes git ignore or track.
func (f *Facts) SealIgnored() {
	s := survey.NewSniffer(f.State, f.Project.Path)
	f.sniffers = append(f.sniffers, s)
	history, tracker := exposure.Read(f.State), git.Tracker{Roots: []string{"/"}}
	found := slices.DeleteFunc(slices.Clone(f.memory.Sealed), func(path string) bool { return !s.IsSecret(path) })
	for _, files := range s.Ignored(f.Survey, f.ignoreRules) {
		for i, path := range files {
			telling := survey.LooksSecret(filepath.Base(path))
			if i == survey.MaxSniffed {
				f.Once("unread ignored", fmt.Sprintf("only %d ignored files are read for credentials, so not %s "+
					"and those after it", i, f.relativeName(path)), "hide what holds secrets: asb block-path DIR")
			}
			if (i >= survey.MaxSniffed && !telling) || !s.IsSecret(path) || tracker.Tracks(path) {
				continue
			}
			// A log or a cache that a command made may well hold stand-ins.
			if telling || !history.BornInSandbox(path) || !history.MayHaveChanged(path) {
				found = append(found, path)
			}
		}
	}
	for _, path := range f.seal(found, "") {
		f.learn(&f.memory.Sealed, path)
	}
}

// ignoreRules returns those for a root that lie in no .gitignore.
func (f *Facts) ignoreRules(root string) string {
	for _, r := range f.Repositories {
		if r.WorkTree == root {
			exclude, _ := nofollow.ReadFile(filepath.Join(r.CommonDir, "info", "exclude"), maxSettings)
			return r.Ignore + "\n" + string(exclude)
		}
	}
	return f.GitIgnore
}

func (f *Facts) relativeName(path string) string {
	if rel, err := filepath.Rel(f.Project.Path, path); err == nil && fspath.Within(path, f.Project.Path) {
		return rel
	}
	return path
}

// seal passes over what is hidden or shown in another way, and names the rest once. It returns the rest.
func (f *Facts) seal(paths []string, where string) (sealed []string) {
	var fresh []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		_, secret := f.SecretAt(path)
		named := slices.ContainsFunc(f.Shares, func(s Share) bool { return s.Path == path })
		ours := slices.ContainsFunc(f.Configs, func(c Place) bool { return c.Path == path })
		hidden := secret || survey.IsEnvFile(filepath.Base(path)) || fspath.WithinAny(path, f.Hidden)
		if hidden || named || ours || f.hasStandIns(path) || slices.Contains(f.readable, path) || f.Shown(path) {
			continue
		}
		if sealed = append(sealed, path); f.learn(&f.memory.Told, "sealed "+path) {
			fresh = append(fresh, path)
		}
	}
	f.Sealed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Sealed, sealed))))
	if len(fresh) == 0 {
		return sealed
	}
	n := hint.Notice{Hint: "to show it: " + hint.Save(f.ShowFlag(fresh[0]))}
	for i, path := range fresh {
		fresh[i] = f.relativeName(path)
	}
	if n.Text = "hidden from agents and package managers, for the secrets in it: "; where != "" {
		n.Text = "hidden, for the credentials in it " + where + ": "
	}
	n.Text += text.Some(fresh)
	f.Notices = append(f.Notices, n)
	return sealed
}

func (f Facts) hasStandIns(path string) bool {
	return slices.ContainsFunc(f.TokenFiles, func(t TokenFile) bool { return t.Path == path })
}

// covered reports whether a file with secrets is sealed, or has stand-ins.
func (f Facts) covered(path string) bool {
	return slices.Contains(f.Sealed, path) || f.hasStandIns(path)
}

// ShowFlag returns the flag that lifts the built-in hiding of path.
func (f Facts) ShowFlag(path string) string { return f.hiding.ShowFlag(path) }

// secretsBesideTools looks at the top of each tool's directory, and in the directories of PATH in one.
// It spares the program that the user has started.
func (g *gatherer) secretsBesideTools() (found []string) {
	dirs := map[string]bool{}
	for _, t := range g.Tools {
		dirs[t.Path] = !t.Shims && !t.Whole && !g.inSystem(t.Path)
	}
	for _, entry := range filepath.SplitList(g.Env["PATH"]) {
		dir := g.read.Place(entry).Path
		if _, listed := dirs[dir]; !listed && filepath.IsAbs(entry) {
			dirs[dir] = !g.inSystem(dir) && slices.ContainsFunc(g.Tools, func(t tool.Dir) bool {
				return !t.Shims && fspath.Within(dir, t.Path)
			})
		}
	}
	if maps.DeleteFunc(dirs, func(_ string, searched bool) bool { return !searched }); len(dirs) == 0 {
		return nil
	}
	s := survey.NewSniffer(g.State, "tools "+g.Env["PATH"])
	g.sniffers = append(g.sniffers, s)
	for dir := range dirs {
		paths := []string{dir} // a tool may be a single file
		names := sight.Names(dir)
		for _, name := range names {
			if len(names) <= maxBesideTools || survey.LooksSecret(name) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
		found = append(found, slices.DeleteFunc(paths, func(path string) bool { return !s.IsSecret(path) })...)
	}
	program := ""
	if len(found) > 0 && len(g.command) > 0 {
		program, _ = exec.LookPath(g.command[0])
		program, _ = filepath.Abs(program)
		program = g.read.Place(program).Path
	}
	return slices.DeleteFunc(found, func(path string) bool {
		told := slices.ContainsFunc(g.Packages.Secrets, func(s tool.Secret) bool { return s.Path == path })
		return path == program || told
	})
}
