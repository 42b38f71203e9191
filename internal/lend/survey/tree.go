package survey

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/lend/hostrun"
	"asb/internal/nofollow"
)

// A tree is the survey of one root.
type tree struct {
	Root
	q        *Question
	dir      *nofollow.Dir
	fd       int
	now      atomic.Pointer[string] // where the root was last found
	skip     []string               // relative paths
	anywhere hostrun.Anywhere

	top     *node
	nodes   []*node // top and all under it
	samples samples
	unsaved bool
	budget  int       // directories that this refresh may still add
	began   time.Time // this refresh
}

// A node is a directory whose stamp is checked at each refresh. Most of a dependency tree has no
// nodes: it is walked when the node above it changes, which an install makes it do.
type node struct {
	rel, stamp string
	context
	found    []finding // in it, and in the directories under it that have no node
	children []*node
	stale    bool
	walked   map[string]listing // those directories, as this process last read them
}

// A listing is one reading of a directory.
type listing struct {
	stamp string
	context
	found []finding
	dirs  []string
}

type finding struct {
	rel  string
	kind Kind
	file fileID // of a HardLink
	// names is how many the file had.
	names uint64
}

func openTree(q *Question, root Root, others []Root) (*tree, error) {
	dir, err := nofollow.OpenDir(root.Path)
	if err != nil {
		return nil, err
	}
	t := &tree{Root: root, q: q, dir: dir, fd: int(dir.File().Fd()), anywhere: hostrun.RelativeEntries(q.Path)}
	t.now.Store(&root.Path)
	skip := slices.Clone(q.Skip)
	// In a writable root, a command could move another root aside and work under its name.
	for _, other := range others {
		if root.Wants&HostRuns == 0 && root.Wants&^other.Wants == 0 && other.Named == root.Named {
			skip = append(skip, other.Path)
		}
	}
	for _, dir := range skip {
		if rel, inside := strings.CutPrefix(dir, root.Path+"/"); inside {
			t.skip = append(t.skip, rel)
		}
	}
	slices.Sort(t.skip)
	t.skip = slices.Compact(t.skip)
	t.forget()
	if t.Wants != 0 {
		t.load()
	}
	return t, nil
}

func join(root, rel string) string {
	if rel == "." {
		return root
	}
	return root + "/" + rel
}

func (t *tree) where() string { return *t.now.Load() }

func (t *tree) locate() string {
	if path, err := t.dir.Where(t.where()); err == nil {
		t.now.Store(&path)
	}
	return t.where()
}

// covers reports whether a walk of root would find nothing that t does not.
func (t *tree) covers(root Root) bool {
	if root.Wants&^t.Wants != 0 || !fspath.Within(root.Path, t.Path) {
		return false
	}
	rel, _ := filepath.Rel(t.Path, root.Path)
	if fspath.WithinAny(rel, t.skip) || join(cmp.Or(t.Named, t.Path), rel) != cmp.Or(root.Named, root.Path) {
		return false
	}
	for n := t.top; rel == "." || root.Wants&^n.zone.wants() == 0; {
		i := slices.IndexFunc(n.children, func(child *node) bool { return fspath.Within(rel, child.rel) })
		if i < 0 {
			return true
		}
		n = n.children[i]
	}
	return false
}

func (t *tree) findings(kinds Kind) iter.Seq[finding] {
	return func(yield func(finding) bool) {
		for _, n := range t.nodes {
			for _, f := range n.found {
				if f.kind&kinds != 0 && !yield(f) {
					return
				}
			}
		}
	}
}

func (t *tree) refresh() {
	t.began = time.Now()
	t.locate()
	if t.samples.gainedName(t.fd) {
		t.forget()
	}
	if t.Wants == 0 || !t.markStale(t.nodes) {
		return
	}
	t.budget, t.unsaved = MaxDirs-len(t.nodes), true
	t.update(t.top, context{})
	t.nodes = t.top.appendAll(t.nodes[:0])
}

// forget has the next refresh read everything.
func (t *tree) forget() {
	t.top, t.samples = &node{rel: "."}, nil
	t.nodes = []*node{t.top}
}

func (n *node) appendAll(nodes []*node) []*node {
	nodes = append(nodes, n)
	for _, child := range n.children {
		nodes = child.appendAll(nodes)
	}
	return nodes
}

// markStale is all that an unchanged root costs, so a long list is checked in halves at once.
func (t *tree) markStale(nodes []*node) (some bool) {
	if half := len(nodes) / 2; half > 128 {
		other := make(chan bool, 1)
		go func() { other <- t.markStale(nodes[half:]) }()
		first := t.markStale(nodes[:half])
		return <-other || first
	}
	for _, n := range nodes {
		n.stale = n.stamp == "" || n.stamp != t.stamp(n.rel)
		some = some || n.stale
	}
	return some
}

func (t *tree) stamp(rel string) string {
	var st unix.Stat_t
	if unix.Fstatat(t.fd, rel, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return ""
	}
	return nofollow.InfoOf(&st).TrustedStamp(t.began)
}

// update reads again what is stale at n and under it. It reports false if n is gone.
func (t *tree) update(n *node, outer context) (exists bool) {
	if n.stale {
		l, exists := t.list(n.rel, outer)
		known := map[string]*node{}
		if l.context == n.context {
			for _, child := range n.children {
				known[child.rel] = child
			}
		}
		walked := n.walked
		*n = node{rel: n.rel, stamp: l.stamp, context: l.context}
		if !exists {
			return false
		}
		t.gather(n, l, known, walked)
	}
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return !t.update(child, n.context) })
	return true
}

// gather adds a listing to n: its findings, a child for each directory that gets a node, and the
// listings of the others.
func (t *tree) gather(n *node, l listing, known map[string]*node, walked map[string]listing) {
	n.found = append(n.found, l.found...)
	if l.stamp == "" {
		n.stamp = "" // an install may still be at work down there
	}
	for _, rel := range l.dirs {
		switch {
		case known[rel] != nil:
			// An install changes the top of its tree, and anything below.
			known[rel].stale = known[rel].stale || n.zone == installed
			n.children = append(n.children, known[rel])
		case t.budget <= 0:
			n.found = append(n.found, finding{rel: path.Dir(rel), kind: Unsearched})
			return
		case t.getsNode(rel, n):
			t.budget--
			n.children = append(n.children, &node{rel: rel, stale: true})
		default:
			t.budget--
			below := walked[rel]
			if below.stamp == "" || below.stamp != t.stamp(rel) {
				below, _ = t.list(rel, n.context)
			}
			if n.walked == nil {
				n.walked = map[string]listing{}
			}
			n.walked[rel] = below
			t.gather(n, below, known, walked)
		}
	}
}

// getsNode holds wherever more than hard links is looked for, and else for the directories that an
// install or a clone changes.
func (t *tree) getsNode(rel string, parent *node) bool {
	name := path.Base(rel)
	switch {
	case t.Wants&parent.zone.wants()&^HardLink != 0, parent.zone == own:
		return true
	case parent.zone == inGit:
		top := path.Dir(rel) == "." || path.Base(path.Dir(rel)) == ".git"
		return top || name == "pack"
	case parent.zone == vendored:
		return dependencyTrees()[name].Installed
	}
	return name == ".pnpm"
}

// list reads one directory. It reports false if that is gone, or is no directory any more.
func (t *tree) list(rel string, outer context) (l listing, exists bool) {
	runtime.Gosched() // a sandbox's network may be waiting for the same thread
	l.context = outer
	if len(t.where())+len(rel) > nofollow.MaxPath-256 {
		return listing{stamp: t.stamp(rel), context: outer, found: []finding{{rel: rel, kind: Unsearched}}}, true
	}
	var st unix.Stat_t
	statErr := unix.Fstatat(t.fd, rel, &st, unix.AT_SYMLINK_NOFOLLOW)
	l.stamp = nofollow.InfoOf(&st).TrustedStamp(t.began)
	dir, err := t.dir.Sub(rel)
	if nofollow.Absent(err) || statErr != nil {
		return listing{}, false
	}
	var entries []fs.DirEntry
	if err == nil {
		defer dir.Close()
		entries, err = dir.File().ReadDir(-1)
	}
	switch usersOwn := int(st.Uid) == os.Geteuid(); {
	case usersOwn && st.Mode&0o500 != 0o500:
		l.found = []finding{{rel: rel, kind: Closed}}
	case errors.Is(err, fs.ErrPermission): // no command can read it either
	case err != nil:
		l.stamp, l.found = "", []finding{{rel: rel, kind: Unsearched}}
	default:
		t.sort(&l, rel, dir, entries)
	}
	return l, true
}

// sort fills in the listing of the directory rel from its entries.
func (t *tree) sort(l *listing, rel string, dir *nofollow.Dir, entries []fs.DirEntry) {
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	outer := l.context
	l.zone = t.zoneOf(rel, names, outer)
	l.folds = outer.folds || (l.zone == own && dir.FoldsCase(names))
	inside := t.Wants & l.zone.wants()
	here := inside
	if outer.zone == own && l.zone != own && l.zone != inGit {
		here |= t.Wants & Readable // people do keep a .env at the top of a virtual environment
	}
	isRepository := func(name string) bool { return isName(name, ".git", l.folds) || isName(name, "HEAD", l.folds) }
	if here&Repository != 0 && slices.ContainsFunc(names, isRepository) {
		l.found = append(l.found, finding{rel: rel, kind: Repository})
	}
	for _, entry := range entries {
		f := finding{rel: strings.TrimPrefix(rel+"/", "./") + entry.Name()}
		if slices.Contains(t.skip, f.rel) {
			continue
		}
		f.kind = t.kindsOf(f.rel, entry, here, l.folds)
		if here&HardLink != 0 && entry.Type().IsRegular() {
			t.countNames(&f, dir, entry.Name(), l.zone)
		}
		if f.kind != 0 {
			l.found = append(l.found, f)
		}
		if entry.IsDir() && inside != 0 && f.kind&Denied == 0 {
			l.dirs = append(l.dirs, f.rel)
		}
	}
}
