package hardlink

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

const (
	// maxProbes bounds what a start pays when nothing has changed: two calls of stat for each.
	maxProbes = 128
	// probesMark is the first and the last field of the file. Between them are five for each probe.
	probesMark = "asb hard links 1"
)

// A probe tells cheaply whether links may have appeared at a directory. One that is made in it
// changes its stamp, and one that is made to its files raises their count of names.
type probe struct {
	stamp    string
	children []uint64 // its directories, sorted
	file     string   // one of its files
	links    uint64
}

// childID tells a directory from one that has taken its name.
func childID(name string, st *unix.Stat_t) uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, name, st.Ino)
	return h.Sum64()
}

func linksOf(path string) uint64 {
	var st unix.Stat_t
	_ = unix.Lstat(path, &st) // a file that is gone has none
	return uint64(st.Nlink)   //nolint:unconvert // its size varies
}

// probesToKeep chooses the roots and the dependency directories, then the places where installs
// and clones make their changes, then whatever is nearest the top.
func (s *scan) probesToKeep() map[string]probe {
	kept := map[string]probe{}
	for _, dir := range slices.Concat(s.Roots, s.Dependencies) {
		kept[dir] = s.probes[dir]
	}
	rank := make(map[string]int, len(s.probes))
	for dir, p := range s.probes {
		if p.stamp != "" || fspath.Exists(dir) {
			rank[dir] = s.rank(dir)
		}
	}
	dirs := slices.SortedFunc(
		maps.Keys(rank),
		func(x, y string) int { return cmp.Or(rank[x]-rank[y], strings.Compare(x, y)) },
	)
	for _, dir := range dirs[:min(len(dirs), maxProbes)] {
		kept[dir] = s.probes[dir]
	}
	for dir, p := range kept { // the copies have fewer names than the files that they replaced
		p.links = min(p.links, linksOf(filepath.Join(dir, p.file)))
		kept[dir] = p
	}
	return kept
}

func (s *scan) rank(dir string) int {
	const later = 1000
	name, parent, depth := filepath.Base(dir), filepath.Dir(dir), strings.Count(dir, "/")
	objects := filepath.Base(parent) == "objects"
	switch {
	case name == "site-packages", name == "conda-meta", objects && name == "pack":
		return depth
	case objects && len(name) == 2 && s.firstLoose(parent) != name,
		s.inDependencies(parent) && name[0] != '@' && name != ".pnpm":
		return depth + 2*later
	case objects, s.inDependencies(parent):
		return depth
	}
	return depth + later
}

// firstLoose returns the name of one of the directories of git's loose objects. A local clone
// links them all.
func (s *scan) firstLoose(objects string) string {
	for i := range 256 {
		if name := fmt.Sprintf("%02x", i); s.probes[objects+"/"+name].file != "" {
			return name
		}
	}
	return ""
}

// loadProbes returns nil if there are none.
func loadProbes(path string) map[string]probe {
	data, _ := os.ReadFile(path)
	fields := strings.Split(string(data), "\x00")
	if len(fields) < 2 || fields[0] != probesMark || fields[len(fields)-1] != probesMark {
		return nil
	}
	probes := map[string]probe{}
	for f := fields[1:]; len(f) > 5; f = f[5:] {
		p := probe{stamp: f[1], file: f[2], children: []uint64{}}
		p.links, _ = strconv.ParseUint(f[3], 10, 64)
		for word := range strings.FieldsSeq(f[4]) {
			id, _ := strconv.ParseUint(word, 32, 64)
			p.children = append(p.children, id)
		}
		probes[f[0]] = p
	}
	return probes
}

// saveProbes ignores errors: without the file, the next start looks at everything.
func saveProbes(path string, probes map[string]probe) {
	fields := []string{probesMark}
	for dir, p := range probes {
		var children []byte
		for _, id := range p.children {
			children = append(strconv.AppendUint(children, id, 32), ' ')
		}
		fields = append(fields, dir, p.stamp, p.file, strconv.FormatUint(p.links, 10), string(children))
	}
	if nofollow.WriteFile(path, []byte(strings.Join(append(fields, probesMark), "\x00")), 0o600) != nil {
		_ = os.Remove(path)
	}
}
