// Package salvage sees to what a command writes where the host will not see it: at a path on its command
// line, or in the directory that stands in for a project.
//
// It guarantees that the only thing to reach the host by itself is a regular file that lies directly in
// /tmp, under a name that the command line gave and that was free. All else stays in asb's state. It
// follows no link that a command made.
package salvage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/text"
)

const (
	tick         = 10 * time.Millisecond // files are dated by a coarser clock
	sharedMemory = "/dev/shm"
)

// A Command is one that runs, or has run, in a sandbox.
type Command struct {
	Args  []string
	Dir   string
	Began time.Time
	First bool // the sandbox ends with it, and so does a directory in place of a project
}

// A Sandbox says where to look, and where to keep.
type Sandbox struct {
	Plan    plan.Plan
	Root    string // a path of the host's at which its whole file system can be seen
	Scratch string // what lies here goes with it
	State   store.Dir
}

// A Salvage holds open the places that a command may write in vain, so that they outlast the sandbox.
type Salvage struct {
	Sandbox
	since  int64
	named  map[string]bool // paths that the command line gives in full
	stems  map[stem]bool
	places map[string]*place // by their paths inside
}

// A stem stands for the entries of dir whose names begin with it.
type stem struct{ dir, start string }

// A place is a mount of which the host sees nothing.
type place struct {
	*nofollow.Dir
	path   string // inside
	source string // on the host, if it outlasts the sandbox
}

// Begin must be called while the sandbox runs. It opens nothing for a command that names no such place.
func Begin(box Sandbox, c Command) *Salvage {
	s := &Salvage{
		Sandbox: box, since: c.Began.Add(-tick).UnixNano(),
		named: map[string]bool{}, stems: map[stem]bool{}, places: map[string]*place{},
	}
	if box.Plan.Root.Building {
		return s
	}
	if m, _ := box.Plan.Covering(box.Plan.Dir); c.First && m.Kind == plan.Tmpfs && s.open(m.Path) != nil {
		s.stems[stem{dir: m.Path}] = true
	}
	words := Words(c.Args)
	for _, word := range words {
		if path := absolute(word, c.Dir, box.Plan.User.Home); s.open(path) != nil {
			s.name(path, words)
		}
	}
	return s
}

func (s *Salvage) name(path string, words []string) {
	s.named[path] = true
	if !s.leadsToMount(path) {
		dir, start := literal(path)
		if start != "" || s.open(path).source == "" {
			s.stems[stem{dir, start}] = true
		}
		return
	}
	if s.open(path).source == "" && path != s.Plan.User.Home {
		s.stems[stem{dir: path}] = true
	}
	for _, word := range words { // as in mv FILE DIR
		if name := filepath.Base(word); filepath.IsLocal(name) && name != "." {
			s.named[filepath.Join(path, name)], s.stems[stem{path, name}] = true, true
		}
	}
}

// Names reports whether path is, or holds, one that a command line names. A Salvage tells of those.
func Names(p plan.Plan, path string) bool {
	var parent, name bool
	for _, word := range Words(p.Command) {
		named := absolute(word, p.Dir, p.User.Home)
		if fspath.Within(named, path) {
			return true
		}
		parent, name = parent || named == filepath.Dir(path), name || filepath.Base(word) == filepath.Base(path)
	}
	return parent && name
}

// open returns the place that holds path, or nil if the host sees what is written there.
func (s *Salvage) open(path string) *place {
	m, covered := s.Plan.Covering(path)
	onLinux := s.Plan.Platform == plan.Linux
	switch {
	case slices.ContainsFunc(s.Plan.Git.Hooks, func(h plan.Hooks) bool { return h.Private == m.Source }):
		return nil // those are held for asb accept
	case m.Kind == plan.Tmpfs, m.Private:
	case onLinux && fspath.Within(path, sharedMemory):
		m.Path = sharedMemory
	case !covered && s.Plan.Root.Writable && path != "/" && !isOwn(path):
		m.Path = "/"
	default:
		return nil
	}
	p, tried := s.places[m.Path]
	if !tried {
		p = s.openMount(m)
		s.places[m.Path] = p
	}
	return p
}

// isOwn holds for what every sandbox has, though no mount of the Plan's shows it.
func isOwn(path string) bool {
	return fspath.WithinAny(path, []string{"/proc", "/dev", plan.Inside}) && !fspath.Within(path, sharedMemory)
}

func (s *Salvage) openMount(m plan.Mount) *place {
	p := &place{path: m.Path}
	var err error
	if m.Private {
		if !fspath.Within(m.Source, s.Scratch) {
			p.source = m.Source
		}
		p.Dir, err = nofollow.OpenDir(m.Source)
	} else if p.Dir, err = nofollow.OpenTree(s.Root); err == nil && m.Path != "/" {
		root := p.Dir
		defer root.Close()
		p.Dir, err = root.Sub(m.Path[1:])
	}
	if err != nil {
		return nil // the sandbox has ended, and its command did not start
	}
	return p
}

func (p *place) relative(path string) string {
	return cmp.Or(strings.TrimPrefix(strings.TrimPrefix(path, p.path), "/"), ".")
}

func (s *Salvage) leadsToMount(path string) bool {
	holds := func(m plan.Mount) bool { return fspath.Within(m.Path, path) }
	return path == sharedMemory || slices.ContainsFunc(s.Plan.Mounts, holds)
}

// End delivers or keeps what was written, and returns what to tell. The Plan is the one now in force.
func (s *Salvage) End(now plan.Plan) (notices []hint.Notice) {
	s.Plan = now
	k := keeper{Salvage: s}
	var kept []string
	for _, path := range s.candidates() {
		p := s.open(path)
		if p.source != "" {
			notices = append(notices, s.tellOfHome(p, path)...)
			continue
		}
		before := k.entries
		err := p.At(p.relative(path), func(dir *nofollow.Dir, name string) error { return k.take(dir, name, path) })
		if k.entries > before {
			kept = append(kept, path)
		}
		if err != nil {
			notices = append(notices, hint.Notice{
				Warning: true, Text: fmt.Sprintf("not all that the command wrote at %s could be kept: %v", path, err),
				Hint: "to write on the host, share a directory with --rw",
			})
		}
	}
	if len(kept) > 0 {
		notices = append(notices, k.tell(kept))
		k.dir.Close()
	}
	for _, p := range s.places {
		if p != nil {
			p.Close()
		}
	}
	return notices
}

// candidates returns the paths that exist under the stems, of which none lies in another.
func (s *Salvage) candidates() (paths []string) {
	found, listed := map[string]bool{}, map[string][]string{}
	for stem := range s.stems {
		p := s.open(stem.dir)
		if p == nil {
			continue
		}
		if _, ok := listed[stem.dir]; !ok {
			listed[stem.dir] = p.list(stem.dir)
		}
		for _, name := range listed[stem.dir] {
			path := filepath.Join(stem.dir, name)
			// A home is full of tools' own files, so there only the very name counts.
			inHome := fspath.Within(path, s.Plan.User.Home)
			fits := name == stem.start || (!inHome && strings.HasPrefix(name, stem.start))
			if fits && !s.isPlanned(path) && s.open(path) == p {
				found[path] = true
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if !slices.ContainsFunc(slices.Collect(fspath.Parents(path)), func(dir string) bool { return found[dir] }) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p *place) list(path string) []string {
	dir, err := p.Sub(p.relative(path))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Names()
	return names
}

// isPlanned reports whether asb itself has put something at path.
func (s *Salvage) isPlanned(path string) bool {
	p := s.Plan
	inHome := func(rel string) bool { return filepath.Join(p.User.Home, rel) == path }
	return isOwn(path) ||
		slices.ContainsFunc(p.Mounts, func(m plan.Mount) bool { return m.Path == path }) ||
		slices.ContainsFunc(p.Links, func(l plan.Link) bool { return l.Path == path }) ||
		slices.ContainsFunc(p.Files, func(f plan.File) bool { return f.Path == path }) ||
		slices.ContainsFunc(p.Home.Points, func(point plan.Point) bool { return inHome(point.Path) }) ||
		slices.ContainsFunc(p.Home.Carried, func(c plan.Carried) bool { return inHome(c.Path) })
}

// tellOfHome names what was written in a home that lasts, and so needs no copy.
func (s *Salvage) tellOfHome(p *place, path string) []hint.Notice {
	written := errors.New("written")
	err := p.At(p.relative(path), func(dir *nofollow.Dir, name string) error {
		if info, err := dir.Lstat(name); err == nil && info.Changed >= s.since && !s.leadsToMount(path) {
			return written
		}
		return nil
	})
	if !errors.Is(err, written) {
		return nil
	}
	return []hint.Notice{{
		Text: "what the command wrote at " + path + " is in the private home, not on the host",
		Hint: "it is at " + text.Quote(filepath.Join(p.source, p.relative(path))) +
			"; to write on the host, share a directory with --rw",
	}}
}
