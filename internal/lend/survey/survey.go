// Package survey walks the directories that a sandbox has in view, once for all who ask: for files
// to hide, repositories, hard links, and what the host runs.
//
// It guarantees that every directory of a root is read, or is reported as Closed or Unsearched, but
// for the inside of .git and of what is known to be a dependency tree. It follows no link, and holds
// each root by a descriptor, so that a rename does not lose it. Only Open changes anything in a root.
// A directory is read again only when its stamp has changed.
package survey

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

// A Kind is a set of reasons to note an entry.
type Kind uint16

// The kinds.
const (
	EnvFile    Kind = 1 << iota // it has the name of a .env file, be it an example's
	Lookalike                   // it has the name of another file that often holds a secret
	Denied                      // a deny_read pattern fits it; the survey does not enter it
	Repository                  // a directory that holds a .git, or could be a git directory
	HostRuns                    // the host acts on it, or would find it on a relative entry of PATH
	HardLink                    // a file with several names
	Symlink                     // any symbolic link
	Closed                      // a directory of the user's that cannot be read, and that its owner can open
	Unsearched                  // a directory that is too deep, or comes after MaxDirs others

	// Readable is what matters in any root, and Writable in one that a sandbox can write.
	Readable = EnvFile | Lookalike | Denied
	Writable = Readable | Repository | HostRuns | HardLink
)

// MaxDirs is how many directories of one root are searched.
const MaxDirs = 1_000_000

// A Root is a directory to survey.
type Root struct {
	Path   string // with links resolved
	Named  string // as deny_read's patterns spell it, if that is not Path
	Wants  Kind   // Closed and Unsearched come with any other
	GitDir bool   // it is the inside of a .git
}

// A Survey is what was last seen of some roots. Its methods can be called from any goroutine. It
// knows each path by the name that it had when its root was added, which is its name in the sandbox.
type Survey struct {
	mu    sync.Mutex // for what the trees have seen, and for q
	q     Question
	trees atomic.Pointer[[]*tree] // so that Follow does not wait for a walk
}

// New returns a Survey of no roots yet.
func New(q Question) *Survey {
	s := &Survey{q: q}
	s.trees.Store(new([]*tree))
	return s
}

func (s *Survey) all() []*tree { return *s.trees.Load() }

// Question returns what the survey was asked.
func (s *Survey) Question() Question {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.q
}

// Show replaces the rules by which a file with the name of a .env file stays in view.
func (s *Survey) Show(h Hiding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.q.Hiding.Allow, s.q.Hiding.Tracked = h.Allow, h.Tracked
}

// Add surveys more roots, and walks no directory twice: a root that another covers is only held. One
// that cannot be opened is passed over, since no sandbox can be given it either.
func (s *Survey) Add(roots ...Root) {
	s.mu.Lock()
	defer s.mu.Unlock()
	roots = slices.Clone(roots)
	slices.SortStableFunc(roots, func(a, b Root) int { return strings.Compare(a.Path, b.Path) })
	for i := range roots {
		if len(s.q.Hiding.Deny) == 0 {
			roots[i].Wants &^= Denied
		}
	}
	for _, root := range roots {
		if slices.ContainsFunc(s.all(), func(t *tree) bool { return t.covers(root) }) {
			root.Wants = 0
		}
		if root.Wants == 0 && slices.ContainsFunc(s.all(), func(t *tree) bool { return t.Path == root.Path }) {
			continue
		}
		if t, err := openTree(&s.q, root, slices.Concat(roots, s.Roots())); err == nil {
			t.refresh()
			s.trees.Store(new(append(slices.Clone(s.all()), t)))
		}
	}
}

// Roots returns the roots, each with what it is walked for.
func (s *Survey) Roots() (roots []Root) {
	for _, t := range s.all() {
		roots = append(roots, t.Root)
	}
	return roots
}

// Keep ends the survey of each root that is not wanted any more. What was read of it is saved.
func (s *Survey) Keep(wanted func(Root) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var kept []*tree
	for _, t := range s.all() {
		if wanted(t.Root) {
			kept = append(kept, t)
		} else {
			t.save()
			t.dir.Close()
		}
	}
	s.trees.Store(&kept)
}

// Refresh brings the survey up to date with every change that was finished before the call, in the
// roots that want any of the kinds.
func (s *Survey) Refresh(kinds Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.all() {
		if t.Wants&kinds != 0 {
			t.refresh()
		}
	}
}

// A Found is an entry of one of the kinds that were asked for.
type Found struct {
	Path  string
	Named string // as deny_read's patterns spell it
	Now   string // where it is on the host, which is not Path once its root has been moved
}

// Each returns what is of any of the kinds, sorted by Path.
func (s *Survey) Each(kinds Kind) []Found {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Found
	for _, t := range s.all() {
		for f := range t.findings(kinds) {
			named := cmp.Or(t.Named, t.Path)
			all = append(all, Found{join(t.Path, f.rel), join(named, f.rel), join(t.where(), f.rel)})
		}
	}
	slices.SortFunc(all, func(a, b Found) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(all)
}

// Find returns where on the host the entries of any of the kinds are.
func (s *Survey) Find(kinds Kind) (paths []string) {
	for _, f := range s.Each(kinds) {
		paths = append(paths, f.Now)
	}
	return slices.Compact(paths)
}

// FindIn is Find for what lies in one of dirs.
func (s *Survey) FindIn(dirs []string, kinds Kind) []string {
	return slices.DeleteFunc(s.Find(kinds), func(path string) bool { return !fspath.WithinAny(path, dirs) })
}

// Opened is the modes that some directories had, parents first.
type Opened []closedDir

type closedDir struct {
	path string
	mode uint32
}

// Open gives their owner access to the Closed directories in dirs, and to those that it then finds in them.
func (s *Survey) Open(dirs []string) (opened Opened) {
	tried := map[string]bool{}
	for {
		closed := slices.DeleteFunc(s.FindIn(dirs, Closed), func(dir string) bool { return tried[dir] })
		if len(closed) == 0 {
			return opened
		}
		for _, dir := range closed {
			if info, err := nofollow.Lstat(dir); err == nil {
				opened = append(opened, closedDir{dir, info.Mode & 0o7777})
			}
			nofollow.Unlock(dir, dir)
			tried[dir] = true
		}
		s.Refresh(Writable)
	}
}

// Restore closes the directories again.
func (o Opened) Restore() {
	for _, dir := range slices.Backward(o) {
		_ = nofollow.Chmod(dir.path, dir.mode) // at worst it stays open
	}
}

// Save keeps what was read, so that the next survey of these roots reads only what has changed.
func (s *Survey) Save() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.all() {
		t.save()
	}
}

// Close lets go of the roots, and saves nothing.
func (s *Survey) Close() {
	for _, t := range *s.trees.Swap(new([]*tree)) {
		t.dir.Close()
	}
}

// Follow returns a function that asks the descriptors where the roots are. Each call of it returns
// the moves since the call before, or nil. A root that is removed stays where it was last.
func (s *Survey) Follow() func() fspath.Moves {
	last := map[*tree]string{}
	return func() fspath.Moves {
		moves, moved := fspath.Moves{}, false
		for _, t := range s.all() {
			was, now := cmp.Or(last[t], t.Path), t.locate()
			last[t], moves[was], moved = now, now, moved || now != was
		}
		if !moved {
			return nil
		}
		return moves
	}
}
