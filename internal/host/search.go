package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
)

const cacheHeader = "asb search 1"

// A bound limits a search.
type bound struct{ dirs, entries int }

// A search walks a tree from the top down, level by level, so that a bound cuts off the deepest
// directories. It reads again only those that changed since it was last saved.
type search struct {
	root   string
	cache  string // a file
	wanted func(dir, name string) bool
	skip   []string // names of directories

	found    []string
	closed   []string // directories that could not be read
	complete bool
	visited  []listing
	changed  bool
	keep     int // how many directories to save; 0 for all
}

type listing struct {
	dir, stamp  string
	dirs, found string // names, each followed by a slash
}

func (s *search) run(limit bound) {
	known := s.load()
	queue := []string{s.root}
	for len(queue) > 0 && len(s.visited) < limit.dirs && limit.entries > 0 {
		dir := queue[0]
		l, stamp := known[dir], stampOf(dir)
		if stamp == "" || l.stamp != stamp {
			l, s.changed = s.read(dir, stamp, &limit.entries), true
		}
		s.visited, s.found = append(s.visited, l), appendPaths(s.found, dir, l.found)
		if queue = queue[1:]; len(queue) <= limit.dirs {
			queue = appendPaths(queue, dir, l.dirs)
		}
	}
	s.complete = len(queue) == 0 && limit.entries > 0
}

func appendPaths(paths []string, dir, names string) []string {
	for name := range strings.SplitSeq(names, "/") {
		if name != "" {
			paths = append(paths, dir+"/"+name)
		}
	}
	return paths
}

// stampOf changes whenever dir's entries do, and unlike the modification time it cannot be set
// back. It is empty while a further change could still fall in the same tick of the clock.
func stampOf(dir string) string {
	var st unix.Stat_t
	if unix.Lstat(dir, &st) != nil {
		return ""
	}
	tick := 20 * time.Millisecond
	if st.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if time.Since(time.Unix(st.Ctim.Unix())) < tick {
		return ""
	}
	return strconv.FormatInt(st.Ctim.Nano(), 36) + "." + strconv.FormatUint(st.Ino, 36)
}

func (s *search) read(dir, stamp string, budget *int) listing {
	var dirs, found []string
	f, err := nofollow.OpenDir(dir)
	for err == nil && *budget > 0 {
		var entries []fs.DirEntry
		entries, err = f.ReadDir(1024)
		*budget -= len(entries)
		for _, entry := range entries {
			if s.wanted(dir, entry.Name()) {
				found = append(found, entry.Name()+"/")
			} else if entry.IsDir() && !slices.Contains(s.skip, entry.Name()) {
				dirs = append(dirs, entry.Name()+"/")
			}
		}
	}
	f.Close()
	if !errors.Is(err, io.EOF) {
		stamp = ""
	}
	if errors.Is(err, fs.ErrPermission) {
		s.closed = append(s.closed, dir)
	}
	slices.Sort(dirs)
	slices.Sort(found)
	return listing{dir, stamp, strings.Join(dirs, ""), strings.Join(found, "")}
}

func (s *search) load() map[string]listing {
	data, _ := os.ReadFile(s.cache)
	fields := strings.Split(string(data), "\x00")
	if fields[0] != cacheHeader || fields[len(fields)-1] != cacheHeader {
		return nil
	}
	known := make(map[string]listing, len(fields)/4)
	for f := fields[1:]; len(f) > 4; f = f[4:] {
		known[f[0]] = listing{f[0], f[1], f[2], f[3]}
	}
	return known
}

// save ignores errors: without the file, the next search is only slower.
func (s *search) save() {
	if !s.changed {
		return
	}
	fields := []string{cacheHeader}
	for i, l := range s.visited {
		if s.keep == 0 || i < s.keep {
			fields = append(fields, l.dir, l.stamp, l.dirs, l.found)
		}
	}
	_ = os.MkdirAll(filepath.Dir(s.cache), 0o700)
	_ = nofollow.WriteFile(s.cache, []byte(strings.Join(append(fields, cacheHeader), "\x00")), 0o600)
}
