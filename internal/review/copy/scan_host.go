package copies

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"asb/internal/git/ignore"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// A hostScan describes one root of the host. It reads all but what git ignores, and sets that aside
// for its caller, who knows how much of it is wanted.
type hostScan struct {
	Source
	name    string // of the root
	root    *nofollow.Dir
	special map[string]flags // by relative path
	started time.Time
	tracked *tracked

	mu      sync.Mutex
	ignored []ignoredEntry
}

// An ignoredEntry is one that a rule matches, in a directory that none does.
type ignoredEntry struct {
	at place
	n  *node
}

// A place is where a hostScan is.
type place struct {
	rel   string
	rules *ignore.Rules
	*pass

	inGit     bool
	inCache   bool // in a dependency tree or a cache
	ignored   bool // a rule matches it, or a directory above it
	untracked bool // it is ignored, and git tracks nothing at or under it
}

// A pass is the reading of a root, or of one ignored entry.
type pass struct {
	workers *review.Workers
	tally   *tally

	onlyTracked bool
	why         Reason // the rest is left out, if that is to be said
}

func (s Source) newScan(r root) (*hostScan, error) {
	dir, err := nofollow.OpenTree(r.host)
	if err != nil {
		return nil, err
	}
	return &hostScan{
		Source: s, name: r.name, root: dir, special: s.specialPaths(r), started: time.Now(),
		tracked: newTracked(string(s.Project)),
	}, nil
}

func (s Source) specialPaths(r root) map[string]flags {
	special := map[string]flags{}
	mark := func(f flags, paths ...review.Name) {
		for _, p := range paths {
			if rel, ok := strings.CutPrefix(string(p), r.host+"/"); ok {
				special[rel] |= f
			}
		}
	}
	mark(inGit, s.CommonDirs...)
	mark(placeholder, s.Hidden...)
	mark(placeholder, s.Project) // in a git directory that holds it
	return special
}

// readRoot returns the root with all that is not ignored, unless the tally becomes full first.
func (v *hostScan) readRoot(t *tally) (n *node, err error) {
	n = &node{name: v.name}
	if v.name != review.ProjectRoot {
		n.flags = inGit
	}
	if n.info, err = v.root.Lstat("."); err != nil {
		return nil, err
	}
	v.noteFresh(n)
	at := place{rel: ".", inGit: n.is(inGit), pass: &pass{workers: review.NewWorkers(), tally: t}}
	err = at.workers.Run(func() error { return v.enter(at, n) })
	slices.SortFunc(v.ignored, func(a, b ignoredEntry) int { return strings.Compare(a.at.rel, b.at.rel) })
	return n, err
}

// readIgnored reads an entry that was set aside, unless the tally becomes full first.
func (v *hostScan) readIgnored(e ignoredEntry, t *tally) error { return v.reread(e, &pass{tally: t}) }

// leaveOut keeps of an ignored entry only what git tracks. The rest is named, unless why is empty.
func (v *hostScan) leaveOut(e ignoredEntry, why Reason) error {
	return v.reread(e, &pass{tally: &tally{}, onlyTracked: true, why: why})
}

func (v *hostScan) reread(e ignoredEntry, p *pass) error {
	p.workers, e.at.pass, e.n.children = review.NewWorkers(), p, nil
	if !e.n.isDir() {
		return v.takeIgnored(e.at, e.n)
	}
	return p.workers.Run(func() error { return v.takeIgnored(e.at, e.n) })
}

func (v *hostScan) enter(at place, n *node) error {
	if at.tally.full() {
		return nil
	}
	if err := v.read(at, n); err != nil {
		return v.lose(at.rel, n, err)
	}
	if !at.inGit {
		at.rules = n.rulesAt(at.rel, at.rules)
		at.inCache = at.inCache || (v.InPlace && at.rel != "." && review.IsCache(n.name, n.has))
	}
	for _, c := range n.children {
		if err := v.visit(at, c); err != nil {
			return err
		}
	}
	return nil
}

func (v *hostScan) read(at place, n *node) error {
	dir, err := v.root.Sub(at.rel)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := list(dir, review.Join(v.name, at.rel), nil, n); err != nil {
		return err
	}
	if !at.inGit {
		v.readRules(dir, at.rel, n)
	}
	return nil
}

// lose leaves out a directory that has vanished or cannot be read.
func (v *hostScan) lose(rel string, n *node, err error) error {
	switch {
	case rel == ".":
		return err
	case errors.Is(err, fs.ErrPermission):
		n.omit(Unreadable)
	case nofollow.Absent(err):
		v.skip(n)
	default:
		return err
	}
	return nil
}

// visit decides what becomes of n, an entry of the directory at.
func (v *hostScan) visit(at place, n *node) error {
	at.rel = review.Join(at.rel, n.name)
	n.flags |= v.special[at.rel]
	if at.inGit || gitstore.IsDotGit(n.name) {
		n.flags |= inGit
	}
	at.inGit = n.is(inGit)
	v.noteFresh(n)
	switch {
	case n.is(placeholder):
		if !n.ordinary() {
			n.info.Mode = syscall.S_IFREG | 0o600
		}
	case at.inGit && (isLock(n) || !n.ordinary()):
		v.skip(n) // the lock of a git command on the host would never be released in the copy
	case n.is(tooDeep):
		n.omit(TooDeep)
	case !n.ordinary():
		n.omit(Special)
	case at.ignored:
		return v.takeIgnored(at, n)
	case !at.inGit && at.rules.Match(at.rel, n.isDir()):
		v.setAside(at, n)
	default:
		return v.take(at, n)
	}
	return nil
}

func isLock(n *node) bool { return n.info.IsFile() && strings.HasSuffix(n.name, ".lock") }

// noteFresh marks what could change again with no trace. A copy's directories are never trusted anyway.
func (v *hostScan) noteFresh(n *node) {
	if n.info.Fresh(v.started) && (v.InPlace || !n.isDir()) {
		n.flags |= racy
	}
}

// skip leaves an entry out without a word. A snapshot marks its place, so as not to take it for new.
func (v *hostScan) skip(n *node) {
	if n.children = nil; v.InPlace {
		n.flags |= placeholder
	} else {
		n.info.Mode = 0
	}
}

func (v *hostScan) setAside(at place, n *node) {
	at.ignored = true
	v.mu.Lock()
	defer v.mu.Unlock()
	v.ignored = append(v.ignored, ignoredEntry{at, n})
}

// takeIgnored is take for what lies under an ignore rule, which does not hold for what git tracks.
func (v *hostScan) takeIgnored(at place, n *node) error {
	if !v.InPlace && !at.onlyTracked {
		return v.take(at, n) // which spares a run the reading of the index
	}
	if at.untracked = at.untracked || !v.tracked.has(at.rel); !at.untracked {
		return v.take(at, n)
	}
	n.flags |= ignored
	switch {
	case v.InPlace && (at.inCache || v.isCache(at, n)):
		v.skip(n)
	case !at.onlyTracked:
		return v.take(at, n)
	case at.why == "":
		v.skip(n)
	default:
		n.omit(at.why)
	}
	return nil
}

// isCache judges a directory without listing it.
func (v *hostScan) isCache(at place, n *node) bool {
	return n.isDir() && !at.inGit && review.IsCache(n.name, func(name string) bool {
		_, err := nofollow.Lstat(v.root.Path(review.Join(at.rel, name)))
		return err == nil
	})
}

func (v *hostScan) take(at place, n *node) error {
	n.bytes = sizeOnDisk(v.root, at.rel, n)
	if at.tally.add(n); !n.isDir() {
		return nil
	}
	return at.workers.Do(func() error { return v.enter(at, n) })
}
