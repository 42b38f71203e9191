package copies

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"asb/internal/git/ignore"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// An Omission is a path of the project that is not in the copy.
type Omission struct {
	Path   review.Name `json:"path"`
	Reason Reason      `json:"reason"`
}

// A Reason is why a path was left out.
type Reason string

// The reasons.
const (
	TooLarge   Reason = "ignored by git and too large"
	Unreadable Reason = "unreadable"
	Special    Reason = "a FIFO, socket or device"
	TooDeep    Reason = "too long a path"
)

type omissions struct {
	sync.Mutex
	list []Omission
}

func (o *omissions) add(rel string, why Reason) {
	o.Lock()
	defer o.Unlock()
	o.list = append(o.list, Omission{review.Name(rel), why})
}

// A hostScan scans one root of the host, and decides what of it is copied.
type hostScan struct {
	Source
	name    string // of the root
	root    *nofollow.Dir
	special map[string]flags // by relative path
	started time.Time
	tracked *tracked
	omitted *omissions
	workers *review.Workers
}

// A place is where a hostScan is.
type place struct {
	rel   string
	flags flags // inGit
	rules *ignore.Rules
	size  *atomic.Int64 // of the ignored directory that holds it, so far; nil outside one
	lean  bool          // only tracked files are wanted
}

func (s Source) scanRoot(r root, omitted *omissions) (*node, error) {
	dir, err := nofollow.OpenTree(r.host)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	v := &hostScan{s, r.name, dir, s.specialPaths(r), time.Now(), newTracked(string(s.Project)), omitted, review.NewWorkers()}
	n := &node{name: r.name}
	if r.name != review.ProjectRoot {
		n.flags = inGit
	}
	if n.info, err = dir.Lstat("."); err != nil {
		return nil, err
	}
	if s.InPlace && n.info.Fresh(v.started) {
		n.flags |= racy
	}
	return n, v.workers.Run(func() error { return v.enter(place{rel: ".", flags: n.flags}, n) })
}

func (s Source) specialPaths(r root) map[string]flags {
	special := map[string]flags{}
	// The project counts as hidden in a git directory that holds it.
	for f, paths := range map[flags][]review.Name{inGit: s.CommonDirs, placeholder: append(slices.Clip(s.Hidden), s.Project)} {
		for _, p := range paths {
			if rel, ok := strings.CutPrefix(string(p), r.host+"/"); ok {
				special[rel] |= f
			}
		}
	}
	return special
}

func (v *hostScan) enter(at place, n *node) error {
	if err := v.read(at, n); err != nil {
		return v.lose(at.rel, n, err)
	}
	if at.rules = n.rulesAt(at.rel, at.rules); at.size != nil {
		for _, c := range n.children {
			at.size.Add(c.info.Size)
		}
		if at.size.Load() > v.MaxIgnored {
			return nil
		}
	}
	for _, c := range n.children {
		if err := v.visit(at, c); err != nil {
			return err
		}
	}
	return nil
}

// lose leaves out an entry that has vanished or cannot be read.
func (v *hostScan) lose(rel string, n *node, err error) error {
	switch {
	case rel == ".":
		return err
	case errors.Is(err, fs.ErrPermission):
		v.omit(rel, n, Unreadable)
	case nofollow.Absent(err):
		n.info.Mode = 0
	default:
		return err
	}
	return nil
}

// omit makes n something that is not copied. A snapshot marks its place, so as not to take it for new.
func (v *hostScan) omit(rel string, n *node, why Reason) {
	n.info.Mode, n.children = 0, nil
	if v.InPlace && why != TooDeep {
		n.info.Mode, n.flags = syscall.S_IFREG|0o600, n.flags|placeholder
	}
	if !n.is(inGit) || why != Special {
		v.omitted.add(rel, why)
	}
}

func (v *hostScan) read(at place, n *node) error {
	dir, err := v.root.Sub(at.rel)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := list(dir, review.Join(v.name, at.rel), nil, n); err != nil || at.flags&inGit != 0 {
		return err
	}
	v.readRules(dir, at.rel, n)
	return nil
}

func (v *hostScan) visit(parent place, n *node) error {
	at := parent
	at.rel = review.Join(parent.rel, n.name)
	if n.flags |= parent.flags | v.special[at.rel]; gitstore.IsDotGit(n.name) {
		n.flags |= inGit
	}
	at.flags = n.flags & inGit
	mayBeLarge := at.flags == 0 && at.size == nil && !at.lean && v.MaxIgnored > 0 && !v.InPlace
	at.lean = at.lean || v.InPlace && at.flags == 0 && at.rules.Match(at.rel, n.isDir())
	if n.info.Fresh(v.started) && (v.InPlace || !n.isDir()) {
		n.flags |= racy
	}
	switch {
	case n.is(placeholder):
		if !n.ordinary() {
			n.info.Mode = syscall.S_IFREG | 0o600
		}
	case at.lean && !v.tracked.has(at.rel), at.flags != 0 && isLock(n):
		n.info.Mode = 0 // the lock of a git command on the host would never be released in the copy
	case n.is(tooDeep):
		v.omit(at.rel, n, TooDeep)
	case !n.ordinary():
		v.omit(at.rel, n, Special)
	case n.isDir() && mayBeLarge && at.rules.Match(at.rel, true):
		return v.workers.Do(func() error { return v.enterIgnored(at, n) })
	case n.isDir():
		return v.workers.Do(func() error { return v.enter(at, n) })
	case mayBeLarge && n.info.Size > v.MaxIgnored && at.rules.Match(at.rel, false) && !v.tracked.has(at.rel):
		v.omit(at.rel, n, TooLarge)
	}
	return nil
}

func isLock(n *node) bool { return n.info.IsFile() && strings.HasSuffix(n.name, ".lock") }

// enterIgnored scans an ignored directory until it proves too large.
func (v *hostScan) enterIgnored(at place, n *node) error {
	trial, measured := *v, at
	trial.workers, trial.omitted, measured.size = review.NewWorkers(), &omissions{}, new(atomic.Int64)
	if err := trial.workers.Run(func() error { return trial.enter(measured, n) }); err != nil {
		return err
	}
	if measured.size.Load() <= v.MaxIgnored {
		for _, o := range trial.omitted.list {
			v.omitted.add(string(o.Path), o.Reason)
		}
		return nil
	}
	if !v.tracked.has(at.rel) {
		v.omit(at.rel, n, TooLarge)
		return nil
	}
	v.omitted.add(at.rel, TooLarge)
	at.lean, n.ignore = true, ""
	return v.enter(at, n)
}
