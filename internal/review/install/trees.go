package install

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/lend/hostrun"
	"asb/internal/nofollow"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/tool/known"
)

// trees knows the dependency trees: the directories, and the loaders beside them, that a package
// manager fills. All that an install changes in one comes over.
type trees struct {
	before, after *nofollow.Dir // the project, and the layer or the copy
	host          hostrun.Project
	gitDirs       []string
	dependencies  map[string]known.Dependencies // by name
	anyName       known.Dependencies            // a virtual environment or a cache, known by its marks
	loaders       []string
	outputs       []string          // where the user's variables have a tool write
	roots         map[string]string // the tree that each path is in, or ""

	mounts  []string // where the sandbox had something else in view
	watched []string // protected paths, and submodules, which git on the host enters
	onPath  []string // the relative entries of PATH
}

func newTrees(before, after *nofollow.Dir, source copies.Source) *trees {
	project := string(source.Project)
	t := &trees{
		before: before, after: after, host: hostrun.In(project, os.Getenv("PATH"), nil),
		gitDirs: relative(project, source.CommonDirs),
		mounts:  relative(project, source.Hidden),
		watched: append(relative(project, source.Protected), submodules(before, ".")...),
		loaders: known.Words(func(t known.Toolchain) string { return t.Loaders }),

		dependencies: map[string]known.Dependencies{}, roots: map[string]string{".": ""},
	}
	for _, toolchain := range known.All() {
		for _, d := range toolchain.Dependencies {
			if !d.Mixed {
				t.dependencies[d.Name] = d
			}
		}
	}
	t.anyName.Marks = strings.Join(known.CacheMarks(), " ")
	for _, name := range known.Words(func(t known.Toolchain) string { return t.OutputVariables }) {
		dir := fspath.Find(cmp.Or(os.Getenv(name), "/")).Path
		if rel, ok := strings.CutPrefix(dir, project+"/"); ok && !tracksUnder(project, rel) {
			t.outputs = append(t.outputs, rel)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if dir = path.Clean(dir); !path.IsAbs(dir) && dir != "." {
			t.onPath = append(t.onPath, dir)
		}
	}
	return t
}

// submodules returns those of the work tree at rel, at any depth, whether or not they are checked out.
func submodules(top *nofollow.Dir, rel string) (paths []string) {
	if info, err := lstat(top, rel); err != nil || !info.IsDir() {
		return nil // a link could lead in a circle
	}
	// A directory with no index has none.
	_ = git.WalkIndex(top.Path(rel), func(e git.IndexEntry, _ git.Config) {
		if e.IsGitlink() && filepath.IsLocal(e.Path) && path.Clean(e.Path) != "." {
			inner := path.Join(rel, e.Path)
			paths = append(append(paths, inner), submodules(top, inner)...)
		}
	})
	return paths
}

func tracksUnder(project, rel string) bool {
	tracked, err := git.Tracked(project)
	return err != nil || slices.ContainsFunc(tracked, func(path string) bool { return fspath.Within(path, rel) })
}

func relative(project string, paths []review.Name) (rels []string) {
	for _, p := range paths {
		if rel, ok := strings.CutPrefix(string(p), project+"/"); ok {
			rels = append(rels, rel)
		}
	}
	return rels
}

// rootOf returns the outermost tree that rel is or lies in, or "".
func (t *trees) rootOf(rel string) string {
	root, asked := t.roots[rel]
	if !asked {
		if root = t.rootOf(review.DirOf(rel)); root == "" && t.isRoot(rel) {
			root = rel
		}
		t.roots[rel] = root
	}
	return root
}

// isRoot guarantees that a command cannot turn a directory of the user's into a tree: one that has
// anything in it is judged by the marks that it had before.
func (t *trees) isRoot(rel string) bool {
	before, err := lstat(t.before, rel)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false // a file or a link is in the way
	}
	after, _ := lstat(t.after, rel)
	if before.IsLink() || after.IsLink() || t.inGit(rel) || t.inWhatRuns(rel) {
		return false
	}
	if t.isLoader(rel) || slices.Contains(t.outputs, rel) {
		return true
	}
	if !dirOrNothing(before) || !dirOrNothing(after) {
		return false
	}
	d, named := t.dependencies[path.Base(rel)]
	switch {
	case !named:
		return t.marked(t.before, rel, t.anyName)
	case d.Marks == "" || t.marked(t.before, rel, d):
		return true
	}
	return isEmpty(t.before, rel) && t.marked(t.after, rel, d)
}

func dirOrNothing(info nofollow.Info) bool {
	return info.Kind() == 0 || info.IsDir() || isWhiteout(info)
}

// isWhiteout needs no device number, since a sandbox can make no other device.
func isWhiteout(info nofollow.Info) bool { return info.Kind() == unix.S_IFCHR }

// marked does not count a mark that is a tree of its own, as vendor/bundle is among the user's files.
func (t *trees) marked(top *nofollow.Dir, rel string, d known.Dependencies) bool {
	return slices.ContainsFunc(strings.Fields(d.Marks), func(mark string) bool {
		info, err := lstat(top, rel+"/"+mark)
		return err == nil && !isWhiteout(info) && !t.isLoader(rel+"/"+mark)
	})
}

// plantsMark reports whether a file at rel would make a later install take a directory of the user's for a tree.
func (t *trees) plantsMark(rel string) bool {
	dir := review.DirOf(rel)
	marks := strings.Fields(t.anyName.Marks + " " + t.dependencies[path.Base(dir)].Marks)
	return slices.Contains(marks, path.Base(rel)) && !isEmpty(t.before, dir)
}

func (t *trees) isLoader(rel string) bool {
	parts := strings.Split(rel, "/")
	return slices.ContainsFunc(t.loaders, func(pattern string) bool {
		end := parts[max(0, len(parts)-1-strings.Count(pattern, "/")):]
		matches, _ := path.Match(pattern, strings.Join(end, "/")) // the table's patterns are tested
		return matches
	})
}

func (t *trees) inGit(rel string) bool {
	return fspath.WithinAny(rel, t.gitDirs) || slices.ContainsFunc(strings.Split(rel, "/"), gitstore.IsDotGit)
}

// inWhatRuns reports whether rel lies in a directory of which the host runs everything, such as CI's workflows.
func (t *trees) inWhatRuns(rel string) bool {
	by, _ := t.host.By(review.Join(review.DirOf(rel), "any file"), false)
	return by != ""
}

// movesWhole reports whether rel can come over unseen. In a tree, only the way to a directory on PATH
// or to a watched path is looked into, so that what lies there is judged file by file.
func (t *trees) movesWhole(rel string) bool {
	if t.rootOf(rel) == "" || t.inGit(rel) {
		return false
	}
	related := func(other string) bool { return fspath.Within(other, rel) || fspath.Within(rel, other) }
	onPath := t.leadsToPath(review.DirOf(rel)) && t.host.OnPath(rel)
	return !onPath && !t.leadsToPath(rel) && !slices.ContainsFunc(slices.Concat(t.watched, t.mounts), related)
}

func (t *trees) leadsToPath(rel string) bool {
	for _, entry := range t.onPath {
		for ; entry != "."; entry = review.DirOf(entry) {
			if endOf(rel)(entry) {
				return true
			}
		}
	}
	return t.host.LeadsToPath(rel)
}

func endOf(rel string) func(string) bool {
	return func(end string) bool { return strings.HasSuffix("/"+rel, "/"+end) }
}

// stateFiles returns the paths by which the managers of the trees that were asked about know that an
// install is complete.
func (t *trees) stateFiles() (paths []review.Name) {
	for rel, root := range t.roots {
		if rel == root {
			for name := range strings.FieldsSeq(t.dependencies[path.Base(root)].State) {
				paths = append(paths, review.Name(root+"/"+name))
			}
		}
	}
	slices.Sort(paths)
	return paths
}

func lstat(top *nofollow.Dir, rel string) (info nofollow.Info, err error) {
	err = top.At(rel, func(parent *nofollow.Dir, name string) error {
		info, err = parent.Lstat(name)
		return err
	})
	return info, err
}

// isEmpty is true of a directory that is missing, too.
func isEmpty(top *nofollow.Dir, rel string) bool {
	dir, err := top.Sub(rel)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	names, err := dir.Names()
	return err == nil && len(names) == 0
}
