package host

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// Outside judges the paths of the host that asb might suggest sharing. It is for a short time.
type Outside struct {
	facts    Facts
	private  []string
	resolver fspath.Resolver
	history  exposure.History
}

// Outside reads nothing yet.
func (f Facts) Outside() Outside {
	o := Outside{
		facts:    f,
		resolver: fspath.Resolver{},
		history:  exposure.Read(f.State),
		private:  []string{"/proc", "/dev", "/run/asb", "/run/user"},
	}
	paths := strings.Fields(`.mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware
		.config/microsoft-edge Library`)
	for _, a := range f.Agents {
		for _, dir := range a.RealDirs {
			place, _ := o.resolver.Resolve(dir)
			o.private = append(o.private, dir, place.Path)
		}
		paths = slices.Concat(paths, a.Dirs, strings.Fields(a.Secrets))
		for _, setting := range a.Settings {
			paths = append(paths, setting.Path)
		}
	}
	for _, path := range paths {
		o.private = append(o.private, filepath.Join(f.User.RealHome.Path, path))
	}
	for _, secret := range f.Secrets {
		o.private = append(o.private, secret.Path)
	}
	return o
}

// Shareable returns where path leads, if that is a file or directory which asb may suggest. It
// never is, lies in or holds a known secret, an agent's state or a browser's, and no rule hides it.
func (o Outside) Shareable(path string) (Place, bool) {
	place, _ := o.resolver.Resolve(path)
	fileOrDir := place.Mode.IsDir() || place.Mode.IsRegular()
	if !place.Exists || !fileOrDir || o.Wide(place.Path) {
		return place, false
	}
	lookalike := survey.LooksSecret(filepath.Base(place.Path))
	steps := slices.AppendSeq(place.Way(), fspath.Parents(place.Path))
	return place, !lookalike && !slices.ContainsFunc(steps, func(step string) bool {
		_, denied := o.facts.DeniedBy(step)
		return denied || fspath.WithinAny(step, o.private) || survey.IsEnvFile(filepath.Base(step))
	})
}

// Wide reports whether a directory holds too much to be suggested as a whole.
func (o Outside) Wide(dir string) bool {
	holds := func(path string) bool { return path != dir && fspath.Within(path, dir) }
	common := []string{"/", "/tmp", "/var", "/home", "/mnt", "/media", "/srv", o.facts.User.RealHome.Path + "/.cache"}
	return slices.Contains(common, dir) || holds(o.facts.Project.Path) || slices.ContainsFunc(o.private, holds)
}

// InSystem reports whether path is part of the host's system, which an image replaces.
func InSystem(path string) bool { return fspath.WithinAny(path, systemTrees()) }

// A Lead is something in the project that names a path.
type Lead struct {
	Source string // a link or a manifest
	Path   string
}

// Leads returns the links and the manifests' path dependencies at the top of the project and in the
// current directory. With installed, it also returns the links that package managers have made.
func (o Outside) Leads(installed bool) (leads []Lead) {
	for _, dir := range slices.Compact([]string{o.facts.Project.Path, o.facts.Project.Cwd}) {
		for _, name := range known.Manifests() {
			for _, path := range tool.PathDependencies(filepath.Join(dir, name)) {
				leads = append(leads, Lead{filepath.Join(dir, name), o.Absolute(dir, path)})
			}
		}
		leads = append(leads, linksIn(dir)...)
		if installed {
			leads = append(leads, linksIn(filepath.Join(dir, "node_modules"))...)
		}
	}
	return leads
}

// Absolute reads a path as a shell in dir would.
func (o Outside) Absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return o.facts.User.Home + "/" + rest
	}
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

func linksIn(dir string) (leads []Lead) {
	entries, _ := nofollow.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.Type() == fs.ModeSymlink {
			leads = append(leads, Lead{path, path})
		} else if e.IsDir() && e.Name()[0] == '@' && filepath.Base(dir) == "node_modules" {
			leads = append(leads, linksIn(path)...)
		}
	}
	return leads
}

// UsersOwn reports whether no sandbox can have chosen place, by way of these files or of a link. A
// checkout can bring a sandbox's commit at any time, so after the first sandbox only a package counts.
func (o Outside) UsersOwn(place Place, sources ...string) bool {
	project := o.facts.Project.Path
	for _, path := range append(sources, place.Way()[:len(place.Links)]...) {
		checkedOut := fspath.Within(path, project) && o.history.EverLent(path) && !tool.IsPackage(place.Path)
		if checkedOut || o.history.MayHaveChosen(path, project) {
			return false
		}
	}
	return true
}
