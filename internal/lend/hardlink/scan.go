package hardlink

import (
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/tool"
)

// A linked is a file with several names.
type linked struct {
	names     []string // those in the roots
	count     uint64   // all of them
	size      int64
	installed bool // a package manager can put it back
}

type fileID struct{ device, inode uint64 }

// A scan finds the files with several names, and makes a probe for each directory that it reads.
type scan struct {
	Request
	dependencies []string // names of directories
	probes       map[string]probe
	files        map[fileID]*linked
	read         map[string]bool
	changed      bool
}

func newScan(req Request, probes map[string]probe) *scan {
	s := &scan{Request: req, probes: probes, files: map[fileID]*linked{}, read: map[string]bool{}}
	s.dependencies = tool.DependencyDirs(func(d tool.Dependencies) bool { return d.Installed })
	return s
}

func (s *scan) everything() {
	s.probes = map[string]probe{}
	for _, root := range s.Roots {
		s.visit(root, nil)
	}
}

// again looks where a probe has changed. It reports false if everything has to be looked at.
func (s *scan) again() bool {
	if s.probes == nil {
		return false
	}
	known := maps.Clone(s.probes)
	for _, dir := range slices.Concat(s.Roots, s.Dependencies) {
		if _, ok := known[dir]; !ok {
			s.visit(dir, nil)
		}
	}
	for dir, p := range known {
		switch {
		case p.file != "" && linksOf(filepath.Join(dir, p.file)) > p.links:
			return false // something has been linked to the project, perhaps all of it
		case p.stamp != "" && p.stamp == nofollow.StampOf(dir):
		case s.inDependencies(dir): // an install changes the top of its tree, and anything below
			s.visit(dir, nil)
		default:
			s.visit(dir, p.children)
		}
	}
	for _, file := range s.shared() { // a build's second name for its result is near the first
		s.visit(filepath.Dir(file.names[0]), nil)
	}
	return len(s.shared()) == 0 // else the other names may be where this scan did not go
}

// visit reads dir and the directories below it, but for the children that are known.
func (s *scan) visit(dir string, known []uint64) {
	if s.read[dir] {
		return
	}
	s.read[dir], s.changed = known == nil, true
	delete(s.probes, dir)
	p := probe{stamp: nofollow.StampOf(dir), children: []uint64{}}
	var below []string
	for name, st := range entries(dir) {
		switch st.Mode & unix.S_IFMT {
		case unix.S_IFDIR:
			p.children = append(p.children, childID(name, st))
			if _, found := slices.BinarySearch(known, childID(name, st)); !found {
				below = append(below, dir+"/"+name)
			}
		case unix.S_IFREG:
			s.add(dir+"/"+name, st)
			if p.file == "" || p.file[0] == '.' { // a package's own files are likelier to be linked
				p.file, p.links = name, uint64(st.Nlink) //nolint:unconvert // its size varies
			}
		}
	}
	slices.Sort(p.children)
	s.probes[dir] = p
	for _, child := range below {
		s.visit(child, nil)
	}
}

// entries describes what is in dir. A command could open a closed directory, so it is read too.
func entries(dir string) iter.Seq2[string, *unix.Stat_t] {
	return func(yield func(string, *unix.Stat_t) bool) {
		if info, err := nofollow.Lstat(dir); err == nil && info.IsDir() && info.Mode&0o500 != 0o500 {
			nofollow.Unlock(dir, dir)
		}
		d, err := nofollow.OpenDir(dir)
		if err != nil {
			return
		}
		defer d.Close()
		names, _ := d.Names()
		fd := int(d.File().Fd())
		for _, name := range names {
			var st unix.Stat_t
			if unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && !yield(name, &st) {
				return
			}
		}
	}
}

func (s *scan) add(path string, st *unix.Stat_t) {
	// A file's owner can always make it writable.
	if st.Nlink < 2 || int(st.Uid) != os.Geteuid() && unix.Access(path, unix.W_OK) != nil {
		return
	}
	id := fileID{uint64(st.Dev), st.Ino} //nolint:unconvert // its size varies
	if s.files[id] == nil {
		s.files[id] = &linked{
			count:     uint64(st.Nlink),
			size:      st.Size,
			installed: s.inDependencies(path),
		} //nolint:unconvert // likewise
	}
	if file := s.files[id]; !slices.Contains(file.names, path) {
		file.names = append(file.names, path)
	}
}

// shared returns the files that have more names than the scan has met.
func (s *scan) shared() []*linked {
	files := slices.DeleteFunc(
		slices.Collect(maps.Values(s.files)),
		func(l *linked) bool { return uint64(len(l.names)) >= l.count },
	)
	slices.SortFunc(files, func(x, y *linked) int { return strings.Compare(x.names[0], y.names[0]) })
	return files
}

// inDependencies reports whether dir is, or lies in, a directory that a package manager fills.
func (s *scan) inDependencies(dir string) bool {
	for _, root := range s.Roots {
		if rest, ok := strings.CutPrefix(dir, root+"/"); ok {
			return slices.ContainsFunc(
				strings.Split(rest, "/"),
				func(name string) bool { return slices.Contains(s.dependencies, name) },
			)
		}
	}
	return false
}
