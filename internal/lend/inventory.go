package lend

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/quarantine"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
)

const (
	maxContent     = 1 << 20   // a longer file is compared by its stamp
	maxLoaded      = 32 << 20  // the same, for one that the host loads unasked
	maxSaved       = 128 << 10 // a longer one cannot be put back
	maxAllSaved    = 8 << 20
	maxLinked      = 10_000 // files that are found through links to directories
	maxLinkedDepth = 32
)

// An inventory is the files that the host runs, by the paths under which it does.
type inventory map[string]file

type file struct {
	Path    string   // with links resolved
	Way     []string // the links to it
	Stamp   string   // empty if it cannot be trusted
	Changed int64
	Sum     string           // of the part that runs; empty if none does
	Runs    string           // of what the host runs of it with no one asking; likewise
	Saved   *quarantine.File // the content of such a file
	Program bool             // it is on PATH
}

// same reports whether the host would do the same with both. The zero file is one that is missing.
func (f file) same(other file) bool { return f.Sum == other.Sum && slices.Equal(f.Way, other.Way) }

// A taker takes an inventory. It reads a file only if that has changed since the one it knows.
type taker struct {
	*lookout
	known, files  inventory
	began         time.Time
	linked, saved int
	entered       []string // the linked directories that lead to the present one
}

func (l *lookout) taker(known inventory) *taker {
	return &taker{lookout: l, known: known, files: make(inventory, len(known)), began: time.Now()}
}

// take counts a directory that the survey could not read, since anything may lie in it.
func (l *lookout) take(known inventory) inventory {
	t := l.taker(known)
	for _, path := range l.survey.Find(survey.HostRuns) {
		if l.rootOf(path) != "" {
			t.add(path, path, hostrun.ByLink(l.inTable(path)) == "")
		}
	}
	for _, dir := range l.survey.Find(survey.Closed | survey.Unsearched) {
		if l.rootOf(dir) != "" {
			info, _ := nofollow.Lstat(dir)
			t.files[dir+"/ (unreadable)"] = file{Path: dir, Sum: info.Stamp(), Changed: math.MaxInt64}
		}
	}
	t.addPrograms(func(string) bool { return true })
	return t.files
}

// inTable returns the name by which hostrun's table knows a path of a root.
func (l *lookout) inTable(path string) string {
	root := l.rootAbove(path)
	if root == "" {
		return path
	}
	return survey.Prefix(root, l.Project) + strings.TrimPrefix(path, root+"/")
}

// writable bounds where a link is followed, so that none has asb read or move another project's files.
func (l *lookout) writable(path string) bool { return fspath.WithinAny(path, l.Writable) }

// addPrograms adds what lies in each directory on PATH whose content the sandbox can decide.
func (t *taker) addPrograms(wanted func(name string) bool) {
	resolver := fspath.Resolver{}
	for _, bin := range filepath.SplitList(t.Path) {
		bin = fspath.From(t.Project, bin)
		dir, _ := resolver.Resolve(bin)
		if !slices.ContainsFunc(dir.Way(), func(step string) bool { return t.rootOf(step) != "" }) {
			continue
		}
		entries, err := nofollow.ReadDir(dir.Path)
		if dir.Exists && (err != nil || !t.writable(dir.Path)) {
			t.files[bin+"/"] = file{Path: dir.Path, Way: dir.Way(), Program: true, Changed: math.MaxInt64}
			continue
		}
		for _, entry := range entries {
			if wanted(entry.Name()) && !strings.HasSuffix(entry.Name(), quarantine.Suffix) {
				path := filepath.Join(dir.Path, entry.Name())
				t.add(path, path, true)
			}
		}
	}
}

// add notes what is at path. It follows a link wherever a sandbox can write, and nowhere else.
func (t *taker) add(name, path string, program bool) {
	old := t.known[name]
	if old.Stamp != "" && old.Path == path && old.Program == program && old.Stamp == nofollow.StampOf(path) {
		t.keep(name, old)
		return
	}
	info, err := nofollow.Lstat(path)
	runnable := info.IsLink() || (!info.IsDir() && info.Perm()&0o111 != 0)
	if nofollow.Absent(err) || (program && !runnable) {
		return
	}
	f := file{Path: path, Program: program, Changed: info.Changed}
	if info.IsLink() {
		place := fspath.Find(path)
		f.Path, f.Way, f.Sum, info = place.Path, place.Way(), "link", nofollow.Info{}
		if t.writable(f.Path) {
			info, _ = nofollow.Lstat(f.Path)
			f.Changed = max(f.Changed, info.Changed)
		}
		if t.rootOf(f.Path) == "" && !program && hostrun.Loaded(t.inTable(name), true) {
			f.Runs = "whatever is at " + f.Path
		}
	}
	switch {
	case info.IsDir() && !program:
		if unknown := t.addLinked(name, f.Path); unknown != "" {
			f.Sum, f.Runs = unknown, unknown
		}
	case info.IsFile() && (program || hostrun.By(t.inTable(name), true) != ""):
		f = t.read(name, f, info)
	case err != nil:
		f.Sum, f.Changed = "closed", math.MaxInt64
	}
	t.keep(name, f)
}

func (t *taker) keep(name string, f file) {
	if f.Saved != nil {
		if t.saved += len(f.Saved.Data); t.saved > maxAllSaved {
			f.Saved = nil
		}
	}
	t.files[name] = f
}

// addLinked adds what a link to a directory leads to. If that is too much, the link always counts as changed.
func (t *taker) addLinked(name, dir string) (sum string) {
	if slices.Contains(t.entered, dir) {
		return "" // a loop
	}
	t.entered = append(t.entered, dir)
	defer func() { t.entered = t.entered[:len(t.entered)-1] }()
	entries, err := nofollow.ReadDir(dir)
	for _, entry := range entries {
		t.linked++
		if t.linked > maxLinked || len(t.entered) > maxLinkedDepth {
			return t.began.String()
		}
		if child := name + "/" + entry.Name(); hostrun.ByLink(t.inTable(child)) != "" {
			t.add(child, filepath.Join(dir, entry.Name()), false)
		}
	}
	if err != nil {
		return "closed"
	}
	return ""
}

func (t *taker) read(name string, f file, info nofollow.Info) file {
	f.Stamp = info.TrustedStamp(t.began)
	if old := t.known[name]; f.Stamp != "" && old.Stamp == f.Stamp && slices.Equal(old.Way, f.Way) {
		return old
	}
	if t.busy {
		f.Stamp = "" // so that the next look reads it again
	}
	loaded, limit := !f.Program && hostrun.Loaded(t.inTable(name), false), int64(maxContent)
	if loaded {
		limit = maxLoaded
	}
	content, err := quarantine.Read(f.Path, limit)
	part, runs := hostrun.Part(name, content.Data), hostrun.Unasked(t.inTable(name), content.Data)
	if err != nil {
		part, runs = info.Stamp(), info.Stamp()
	}
	if part != "" || f.Program || filepath.Base(name) != hostrun.Manifest {
		f.Sum += sum(part+".", content.Mode)
	}
	if loaded {
		f.Runs += sum(runs, content.Mode)
	}
	if loaded && err == nil && len(content.Data) <= maxSaved {
		f.Saved = &content
	}
	return f
}

// sum is empty for nothing.
func sum(part string, mode fs.FileMode) string {
	if part == "" {
		return ""
	}
	return fmt.Sprintf("%s %t", sha256.Sum256([]byte(part)), mode&0o111 != 0)
}
