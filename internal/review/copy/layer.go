package copies

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// A Layer is the upper directory of an overlay, mounted with userxattr, on which a command worked
// while the project lay beneath it.
type Layer struct {
	Upper  string
	Source Source    // of it, the project, the ignore rules and the protected paths count
	Began  time.Time // a file of the project that changed after this is not what the command saw

	// Whole is asked about each path in the layer, parents first. What it accepts is not looked
	// into, and is left to the caller: a dependency tree, say, which is quicker to rename.
	Whole func(rel string) bool
}

// Freeze is Copy.Freeze for a layer on which no process is left. A change to a file that the user
// also changed meanwhile has no old version, so applying it is a conflict.
func (l Layer) Freeze(dir string, hidden func(rel string) bool) (*review.Set, error) {
	upper, err := nofollow.OpenTree(l.Upper)
	if err != nil {
		return nil, err
	}
	defer upper.Close()
	set, err := review.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if set, err = l.collect(upper, dir, hidden); err == nil {
			err = set.Save()
		}
	}
	if err != nil {
		return nil, err
	}
	return set, keepLeftovers(set, upper, review.ProjectRoot+"/")
}

func (l Layer) collect(upper *nofollow.Dir, dir string, hidden func(rel string) bool) (*review.Set, error) {
	project, err := nofollow.OpenDir(string(l.Source.Project))
	if err != nil {
		return nil, err
	}
	defer project.Close()
	scan := &layerScan{Layer: l, upper: review.Opener{Root: upper}, project: project}
	base, now := &node{name: review.ProjectRoot}, &node{name: review.ProjectRoot}
	if now.info, err = upper.Lstat("."); err != nil {
		return nil, err
	}
	if base.info, err = project.Lstat("."); err != nil {
		return nil, err
	}
	if err := scan.directory(".", base, now, false); err != nil {
		return nil, err
	}
	k := &collector{baseline: baseline{l.Source, &node{children: []*node{base}}}, dir: dir, hidden: hidden}
	set, err := k.changesIn(l.Source.roots()[0], upper, now)
	if err != nil {
		return nil, err
	}
	noteProject(set, k.baseline)
	return set, k.git.Save(dir)
}

// A layerScan describes the paths that a layer mentions, as they are in it and in the project.
type layerScan struct {
	Layer
	upper   review.Opener
	project *nofollow.Dir
}

// directory fills in two nodes, either of which may be nil or no directory. If the layer hides
// the project's directory, all that is in that counts, and otherwise only what the layer has too.
func (s *layerScan) directory(rel string, base, now *node, hides bool) error {
	if now.isDir() {
		opaque, err := s.readUpper(rel, now)
		if err != nil {
			return err
		}
		hides = hides || opaque
	}
	if base.isDir() {
		if err := s.readProject(rel, base, now, hides || !now.isDir()); err != nil {
			return err
		}
	}
	for b, n := range pairs(base, now) {
		if err := s.entry(rel, b, n, hides); err != nil {
			return err
		}
	}
	if now != nil {
		now.children = slices.DeleteFunc(now.children, isWhiteout)
	}
	return nil
}

// isWhiteout needs no device number, since a sandbox can make no other device.
func isWhiteout(n *node) bool { return n.info.Kind() == unix.S_IFCHR }

func (s *layerScan) entry(dir string, base, now *node, hides bool) error {
	n := now
	if n == nil {
		n = base
	}
	rel := review.Join(dir, n.name)
	if s.Whole(rel) {
		n.flags |= placeholder
	}
	if n.is(placeholder | tooDeep) {
		return nil
	}
	if now.ordinary() {
		s.upper.Open(rel, now.info)
	}
	if base != nil {
		s.identify(rel, base)
	}
	return s.directory(rel, base, now, hides)
}

func (s *layerScan) readUpper(rel string, now *node) (opaque bool, err error) {
	dir, err := s.upper.Root.Sub(rel)
	if err != nil {
		return false, err
	}
	defer dir.Close()
	var value [1]byte
	_, _ = unix.Fgetxattr(int(dir.File().Fd()), "user.overlay.opaque", value[:]) // most have none
	return value[0] == 'y', list(dir, rel, nil, now)
}

func (s *layerScan) readProject(rel string, base, now *node, all bool) error {
	dir, err := s.project.Sub(rel)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := list(dir, rel, nil, base); err != nil {
		return err
	}
	s.Source.readRules(dir, rel, base)
	base.children = slices.DeleteFunc(base.children, func(c *node) bool {
		mentioned := all || now.child(c.name) != nil
		return !mentioned || !c.ordinary()
	})
	return nil
}

// identify gives an entry of the project its id, unless it is no longer what the command saw.
func (s *layerScan) identify(rel string, base *node) {
	base.copied = base.info
	if gitstore.IsDotGit(base.name) {
		base.flags |= inGit
	}
	if base.isDir() || base.info.Changed > s.Began.UnixNano() {
		return
	}
	_ = s.project.At(rel, func(parent *nofollow.Dir, name string) error { // or it has none, and is a conflict
		state, info, err := review.ReadState(io.Discard, parent, name)
		if err == nil && info == base.info {
			base.setID(state.ID)
		}
		return err
	})
}
