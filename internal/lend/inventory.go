package lend

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/store"
)

const (
	maxContent     = 1 << 20 // a longer file is compared by its metadata
	maxLinked      = 10_000  // files that are found through links to directories
	maxLinkedDepth = 32
)

// An inventory is the files of a project that the host runs, by the names under which it does.
type inventory struct {
	Files    map[string]file
	Complete bool
}

type file struct {
	Path    string // with links resolved
	Stamp   string // see nofollow.Stamp
	Sum     string // of the way to it and of the part that runs; empty if none does
	Program bool   // it is on PATH
}

// A taker takes an inventory. It reads a file only if that has changed since the one it knows.
type taker struct {
	*Watcher
	known, files map[string]file
	linked       int
	entered      []string // the linked directories that lead to the present one
}

func newTaker(w *Watcher, known map[string]file) *taker {
	return &taker{Watcher: w, known: known, files: make(map[string]file, len(known))}
}

func (w *Watcher) search(whole bool) host.Found {
	anywhere := w.project().Relative()
	// What the search has cached holds only for the same question.
	question := store.Key(fmt.Sprint(whole, hostrun.Groups(), anywhere))
	return host.FindFiles(w.Project, w.cache("search-"+question), whole, func(rel string) bool {
		return hostrun.ByLink(rel) != "" || anywhere.Shadows(rel)
	})
}

func (w *Watcher) take(found host.Found, known map[string]file) inventory {
	t := newTaker(w, known)
	for _, path := range found.Files {
		t.add(w.short(path), path, hostrun.ByLink(w.short(path)) == "")
	}
	for _, dir := range found.Closed {
		t.files[w.short(dir)+"/ (unreadable)"] = file{Path: dir, Sum: "closed"}
	}
	t.addPrograms(func(string) bool { return true })
	return inventory{t.files, found.Complete}
}

func (t *taker) addPrograms(wanted func(name string) bool) {
	for _, bin := range t.project().Bins() {
		dir := fspath.Find(filepath.Join(t.Project, bin))
		entries, err := nofollow.ReadDir(dir.Path)
		if dir.Exists && (err != nil || !t.writable(dir.Path)) {
			t.files[bin+"/"] = file{Path: dir.Path, Sum: dir.Path, Program: true}
			continue
		}
		for _, entry := range entries {
			if wanted(entry.Name()) && !strings.HasSuffix(entry.Name(), quarantine.Suffix) {
				path := filepath.Join(dir.Path, entry.Name())
				t.add(t.short(path), path, true)
			}
		}
	}
}

// add notes what is at path. It follows a link wherever a sandbox can write, and nowhere else.
func (t *taker) add(name, path string, program bool) {
	if old := t.known[name]; old.Path == path && old.Program == program && old.Stamp != "" &&
		old.Stamp == nofollow.StampOf(path) {
		t.files[name] = old
		return
	}
	info, err := nofollow.Lstat(path)
	if nofollow.Absent(err) || program && !info.IsLink() && (info.IsDir() || info.Perm()&0o111 == 0) {
		return
	}
	f := file{Path: path, Program: program}
	if info.IsLink() {
		place := fspath.Find(path)
		f.Path, f.Sum, info = place.Path, fmt.Sprint(place.Way()), nofollow.Info{}
		if t.writable(f.Path) {
			info, _ = nofollow.Lstat(f.Path)
		}
	}
	switch {
	case info.IsDir() && !program:
		f.Sum += t.addLinked(name, f.Path)
	case info.IsFile() && (program || hostrun.By(name) != ""):
		f = t.read(name, f, info)
	case err != nil:
		f.Sum = "closed"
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
			return time.Now().String()
		}
		if child := name + "/" + entry.Name(); hostrun.ByLink(child) != "" {
			t.add(child, filepath.Join(dir, entry.Name()), false)
		}
	}
	if err != nil {
		return "closed"
	}
	return ""
}

func (t *taker) read(name string, f file, info nofollow.Info) file {
	f.Stamp = nofollow.StampOf(f.Path)
	if old := t.known[name]; f.Stamp != "" && old.Stamp == f.Stamp && old.Path == f.Path &&
		strings.HasPrefix(old.Sum, f.Sum) {
		f.Sum = old.Sum
		return f
	}
	if t.busy {
		f.Stamp = "" // so that the next look reads it again
	}
	content, err := nofollow.ReadFile(f.Path, maxContent)
	part := hostrun.Part(name, content)
	if err != nil {
		part = fmt.Sprint(info)
	}
	if part != "" || f.Program || filepath.Base(name) != hostrun.Manifest {
		f.Sum += fmt.Sprintf("%s %t", sha256.Sum256([]byte(part)), info.Perm()&0o111 != 0)
	}
	return f
}
