package install

import (
	"path"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// generatedHooks is where husky writes hooks that nothing runs until core.hooksPath names them. That
// setting is held, and shown with them; and once git has it, a sandbox writes only a private copy.
const generatedHooks = ".husky/_"

// A filter decides which of an install's changes come over. It lists what may pass, so whatever it
// does not know is held.
type filter struct {
	*trees
	set     *review.Set // inspected
	allowed func(rule.Dest) bool
	builds  []string
}

// buildNames returns the names of the directories whose content a build may replace. The host runs direnv's cache.
func buildNames() []string {
	names := append(known.Builds(), known.Caches()...)
	return slices.DeleteFunc(names, func(name string) bool { return name == ".direnv" })
}

// held returns the paths whose change waits for the user.
func (f filter) held() (paths []review.Name) {
	blocked := map[string]bool{} // what stays a file or a link, so that nothing can go under it
	for _, c := range f.set.Changes {
		rel := string(c.Path)
		under := blocked[review.DirOf(rel)]
		if under || !f.passes(c) {
			paths, blocked[rel] = append(paths, c.Path), under || c.Old.HasContent()
		}
	}
	return paths
}

func (f filter) passes(c review.Change) bool {
	rel := string(c.Path)
	switch {
	case c.Withheld != "":
		return false
	case f.rootOf(rel) != "":
		return c.New.Kind != review.Link || !f.leadsToPath(rel)
	case f.plantsMark(rel) && c.Old.Kind == review.Nothing:
		return false
	case c.Old == c.New, c.Old.Kind == review.Nothing && c.New.Kind == review.Directory:
		return true // see passing
	case strings.HasSuffix("/"+review.DirOf(rel), "/"+generatedHooks):
		return c.Old.Kind == review.Nothing && c.New.Kind == review.File
	case f.inWhatRuns(rel):
		return false
	case f.recordsDependencies(c):
		return true
	case c.Runs != "":
		return false
	case c.IgnoredAs != "" && (c.Old.Kind == review.Nothing || f.inBuild(c)):
		return true
	}
	return madeExecutable(c)
}

// inBuild reports whether an ignored path is in a directory that a build makes. A name that says so
// by itself counts above the ignored path too, as with the rule dist/* or src/generated/client.
func (f filter) inBuild(c review.Change) bool {
	dir := string(c.Path)
	if c.Old.Kind != review.Directory {
		dir = review.DirOf(dir)
	}
	for ; dir != "."; dir = review.DirOf(dir) {
		name := path.Base(dir)
		ignored := fspath.Within(dir, string(c.IgnoredAs)) || name == "dist" || name == "generated"
		if ignored && slices.Contains(f.builds, name) {
			return true
		}
	}
	return false
}

// madeExecutable is for the programs of a workspace's packages, whose mode a manager sets as it links them.
func madeExecutable(c review.Change) bool {
	const ownerRuns, othersWrite = 0o100, 0o022
	sameFile := c.Old.Kind == review.File && c.New.Kind == review.File && c.Old.ID == c.New.ID
	gained := c.New.Perm &^ c.Old.Perm
	return sameFile && c.New.Perm&ownerRuns != 0 && gained&othersWrite == 0
}

// recordsDependencies reports whether the change is to a lockfile, or to the dependencies in a
// manifest, and brings in no host that the user has not allowed.
func (f filter) recordsDependencies(c review.Change) bool {
	const maxFile = 64 << 20
	name := path.Base(string(c.Path))
	lockfile := slices.Contains(known.Words(func(t known.Toolchain) string { return t.Lockfiles }), name)
	editable, manifest := known.EditableIn(name)
	wasFile := c.Old.Kind == review.File
	switch {
	case !lockfile && !manifest, !wasFile && c.Old.Kind != review.Nothing:
		return false
	case c.New.Kind != review.File:
		return lockfile && c.New.Kind == review.Nothing
	}
	after, err := nofollow.ReadFile(f.set.NewVersion(c), maxFile)
	var before []byte
	if err == nil && wasFile {
		before, err = f.before.ReadFile(string(c.Path), maxFile) // if the user has changed it, that is a conflict
	}
	if err != nil || (manifest && !onlyEdits(editable, before, after)) {
		return false
	}
	allowed := func(dest rule.Dest) bool { return f.allowed(dest) || f.namedBeside(string(c.Path), dest) }
	return !bringsHost(name, before, after, allowed)
}

// namedBeside reports whether the project's own manifest names a host, as a Gemfile names the source
// that a mirror then stands in for.
func (f filter) namedBeside(rel string, dest rule.Dest) bool {
	return slices.ContainsFunc(known.Manifests(), func(name string) bool {
		text, err := f.before.ReadFile(review.Join(review.DirOf(rel), name), review.MaxText)
		return err == nil && sources(name, text)[dest.String()]
	})
}

// passing returns the changes that are not held. A new directory comes over with what is in it, so
// one that would stay empty because all of that is held is left out.
func passing(changes []review.Change, held []review.Name) (pass, wait []review.Change) {
	isHeld, aboveHeld, abovePassing := map[review.Name]bool{}, map[string]bool{}, map[string]bool{}
	for _, name := range held {
		isHeld[name] = true
	}
	for _, c := range slices.Backward(changes) { // what is in a directory comes first
		rel, parent := string(c.Path), review.DirOf(string(c.Path))
		onlyForHeld := aboveHeld[rel] && !abovePassing[rel] && c.New.Kind == review.Directory
		if isHeld[c.Path] || onlyForHeld {
			wait, aboveHeld[parent] = append(wait, c), true
		} else {
			pass, abovePassing[parent] = append(pass, c), true
		}
	}
	slices.Reverse(pass)
	slices.Reverse(wait)
	return pass, wait
}
