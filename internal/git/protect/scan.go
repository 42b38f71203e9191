package protect

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
)

// One look has these bounds. What lies beyond one counts as a control file that cannot be read.
const (
	maxScan     = 64 << 20           // bytes of control files
	maxIndexes  = 2 * git.MaxIndex   // bytes of indexes
	maxGitlinks = 20_000             // submodules entered
	maxPath     = unix.PathMax - 512 // git goes by relative paths, and so reaches deeper than asb can
)

// A scan collects whatever tells git what to run, in the directories that the command can write.
type scan struct {
	*Watcher
	trusting  bool // what it finds is the user's
	last      bool // no command runs
	learnt    bool // it has found more that is the user's, which may lead further
	began     time.Time
	found     map[string]entry
	worktrees []string // linked worktrees' git directories
	gitlinks  map[string]bool
	flagged   map[string]bool
	tracked   map[string]bool // files with the name of a hook
	visited   map[[2]string]bool
	watched   map[string]bool
	parsed    map[string]git.Config // the config files found
	code      map[string]git.Config // the user's settings that name code, by the file that they come from
	uses      map[string][]use      // by config file

	bytes, indexBytes int64
	entered           int
}

// A use is a work tree from which git reads a config, and the git directory that it goes through.
type use struct{ gitDir, tree string }

func (w *Watcher) newScan(trusting bool) *scan {
	return &scan{
		Watcher:  w,
		trusting: trusting,
		began:    time.Now(),
		found:    map[string]entry{},
		gitlinks: map[string]bool{},
		flagged:  map[string]bool{},
		tracked:  map[string]bool{},
		visited:  map[[2]string]bool{},
		watched:  map[string]bool{},
		parsed:   map[string]git.Config{},
		code:     map[string]git.Config{},
		uses:     map[string][]use{},
	}
}

func (w *Watcher) scan(more []string, trusting bool) *scan {
	s := w.newScan(trusting)
	w.events.begin()
	for _, dir := range slices.Concat(w.Git.Watched, more) {
		if w.root(dir) != "" && s.kind(dir) == unix.S_IFDIR {
			s.workTree(dir)
		}
	}
	for _, r := range w.Git.Repositories {
		s.gitDir(r.CommonDir)
	}
	for _, path := range w.Git.Absent {
		s.absent(path)
	}
	for _, path := range w.Git.UserFiles {
		s.program(path, announced)
	}
	return s
}

// expect has the events tell of a change to path, or to a directory on the way to it.
func (s *scan) expect(path string) {
	if len(path) >= unix.PathMax { // nothing opens it, and its parents would take quadratic time
		return
	}
	dir := filepath.Dir(path)
	if s.events != nil && !s.watched[path] && s.root(dir) != "" {
		s.watched[path] = true
		s.expect(dir)
		s.events.expect(dir, filepath.Base(path), false)
	}
}

// stat opens the directories above path if the command has closed them.
func (s *scan) stat(path string) (nofollow.Info, error) {
	s.expect(path)
	st, err := nofollow.Lstat(path)
	if errors.Is(err, fs.ErrPermission) && s.root(path) != "" {
		nofollow.Unlock(s.root(path), filepath.Dir(path))
		return nofollow.Lstat(path)
	}
	return st, err
}

func (s *scan) kind(path string) uint32 {
	st, _ := s.stat(path)
	return st.Kind()
}

// list returns what is in a directory. A link in its place is itself a control file, and so is a
// directory that is too deep to look into.
func (s *scan) list(dir string) []fs.DirEntry {
	kind := s.kind(dir)
	if tooDeep := kind == unix.S_IFDIR && len(dir) > maxPath; tooDeep || kind == unix.S_IFLNK {
		s.file(dir, control)
		return nil
	}
	if kind != unix.S_IFDIR {
		return nil
	}
	s.events.expect(dir, "", false)
	entries, err := nofollow.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		nofollow.Unlock(s.root(dir), dir)
		entries, _ = nofollow.ReadDir(dir)
	}
	return entries
}

// peek reads a file, or returns the zero entry if there is none.
func (s *scan) peek(path string) entry {
	s.expect(path)
	s.events.expect(filepath.Dir(path), filepath.Base(path), true)
	now := time.Now()
	st, err := s.stat(path)
	if err != nil {
		return entry{}
	}
	before := s.Controls[path]
	if st.Size > 64<<10 && before.Stamp == st.Stamp() && (!before.Fresh || before.Unread) {
		return before
	}
	e, err := readEntry(path, st, max(0, min(git.MaxConfig, maxScan-s.bytes)))
	s.bytes, e.Fresh = s.bytes+int64(len(e.Data)), st.Fresh(now)
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}
	}
	return e
}

// note keeps the strictest of the roles that a file has.
func (s *scan) note(path string, e entry, as role) {
	known, seen := s.found[path]
	if e.Mode != 0 && s.root(path) != "" && (!seen || as < known.Role) {
		e.Role = as
		s.found[path] = e
	}
}

func (s *scan) file(path string, as role) entry {
	e := s.peek(path)
	s.note(path, e, as)
	return e
}

// first reports whether this is the scan's first visit to a directory for a purpose.
func (s *scan) first(dir, purpose string) bool {
	seen := s.visited[[2]string{dir, purpose}]
	s.visited[[2]string{dir, purpose}] = true
	return !seen && s.root(dir) != ""
}

func (s *scan) isGitDir(dir string) bool {
	return git.IsGitDir(func(name string) bool { return s.kind(filepath.Join(dir, name)) != 0 })
}

// gitDir notes each of git's control files in a git directory, and goes where they lead.
func (s *scan) gitDir(dir string) {
	if !s.first(dir, "") {
		return
	}
	if len(dir) > maxPath {
		s.file(dir, control)
		return
	}
	for _, c := range git.Controls() {
		switch path := filepath.Join(dir, c.Path); c.Form {
		case git.Settings:
			s.file(path, control)
		case git.CommonPointer:
			s.file(path, control)
			s.gitDir(s.commonDir(dir))
		case git.Borrowed:
			s.alternates(path)
		case git.HookDir:
			s.hooks(path, hook)
		case git.WorktreeDirs:
			s.worktreeDirs(path)
		case git.ModuleDirs:
			s.modules(path)
		case git.Opaque:
			s.program(path, control)
		}
	}
	s.noteHome(filepath.Join(dir, "config"))
	s.repository(dir, "")
}

func (s *scan) noteHome(config string) {
	if e, found := s.found[config]; found {
		st, _ := s.stat(filepath.Dir(config))
		e.Dir = st.Inode
		s.found[config] = e
	}
}

// alternates notes a list of borrowed objects, and the lists of those that it borrows from.
func (s *scan) alternates(list string) {
	if len(list) > maxPath || !s.first(list, "alternates") {
		return
	}
	s.program(list, control)
	dirs, _ := git.ParseAlternates(s.found[list].Data)
	for _, dir := range dirs[:min(len(dirs), git.MaxAlternates)] {
		s.alternates(filepath.Join(fspath.From(objectsOf(list), dir), "info/alternates"))
	}
}

func objectsOf(alternates string) string { return filepath.Join(alternates, "../..") }

func (s *scan) worktreeDirs(dir string) {
	for _, e := range s.list(dir) {
		switch path := filepath.Join(dir, e.Name()); {
		case e.IsDir():
			s.worktrees = append(s.worktrees, path)
			s.peek(filepath.Join(path, "gitdir")) // for their events
			s.kind(filepath.Join(path, "locked"))
			s.gitDir(path)
		case e.Type() == fs.ModeSymlink:
			s.file(path, control)
		}
	}
}

// modules finds submodules' git directories. Their names may have slashes, so one can lie anywhere in another.
func (s *scan) modules(dir string) {
	if !s.first(dir, "modules") {
		return
	}
	for _, e := range s.list(dir) {
		switch path := filepath.Join(dir, e.Name()); {
		case e.IsDir():
			s.modules(path)
		case e.Type() == fs.ModeSymlink:
			s.file(path, control)
		}
		if strings.EqualFold(e.Name(), "HEAD") && s.isGitDir(dir) {
			s.gitDir(dir)
		}
	}
}

func (s *scan) hooks(dir string, as role) {
	for _, e := range s.list(dir) {
		name, path := e.Name(), filepath.Join(dir, e.Name())
		switch {
		case git.IsSample(name) || strings.HasSuffix(name, quarantine.Suffix) || strings.HasPrefix(name, ".asb-"):
		case as == hook && e.IsDir():
		case e.IsDir():
			s.hooks(path, announced)
		case as == sharedHook && !slices.Contains(git.HookNames(), strings.ToLower(name)):
			s.file(path, announced)
		default:
			s.hook(path, as)
		}
	}
}

// hook notes a hook, and the file that it leads to if the user made it a link.
func (s *scan) hook(path string, as role) {
	behind := announced
	if as != announced && git.RunsOnReading(filepath.Base(path)) {
		as, behind = hook, hook
	}
	link := s.file(path, as).Link
	if link != "" && (s.trusting || s.Controls[path].Link == link) {
		s.program(fspath.From(filepath.Dir(path), link), behind)
	}
}

// program notes a file that git would run or read, and any link that would lead it elsewhere.
func (s *scan) program(path string, as role) {
	for hops := 0; hops < 40 && s.root(path) != ""; hops++ {
		link, target := s.firstLink(path)
		if link == "" {
			if s.kind(path) != unix.S_IFDIR {
				s.file(path, as)
			}
			return
		}
		e := s.file(link, as)
		if !s.trusting && s.Controls[link].Link != e.Link {
			return
		}
		path = fspath.From(filepath.Dir(link), target) + strings.TrimPrefix(path, link)
	}
}

// absent looks at a path that should not exist.
func (s *scan) absent(path string) {
	if s.root(path) == "" {
		return
	}
	s.program(path, control)
	scanned := filepath.Base(path) == "hooks" && s.visited[[2]string{filepath.Dir(path), ""}] // less its samples
	if !scanned && len(s.list(path)) > 0 {
		s.file(path, control)
	}
}
