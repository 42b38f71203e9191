package git

import (
	"fmt"
	"path/filepath"
	"slices"
)

const (
	maxIncludeDepth = 10 // as in git
	maxIncludes     = 1024
)

// ErrTooManyIncludes means that Load has left out some of what a config includes.
var ErrTooManyIncludes = fmt.Errorf("it includes more than %d files, or more than %d settings", maxIncludes, maxEntries)

// A File is a config file, with those that it may include.
type File struct {
	Path     string
	Config   Config
	Included map[int]*File // by the place in Config of the entry that names each
}

// Load reads a config file and all that it includes, whether or not the conditions hold today. read
// returns the settings in one file. Whatever the files hold, Load reads a bounded number of them.
func Load(path, home string, read func(path string) Config) (*File, error) {
	l := loader{home: home, read: read}
	file := l.load(path, nil)
	return file, l.err
}

type loader struct {
	home           string
	read           func(path string) Config
	files, entries int
	err            error
}

func (l *loader) load(path string, including []string) *File {
	file := &File{Path: path, Config: l.read(path), Included: map[int]*File{}}
	l.files, l.entries = l.files+1, l.entries+len(file.Config)
	including = append(including, path)
	for i, e := range file.Config {
		if !e.Includes() {
			continue
		}
		if l.files > maxIncludes || l.entries > maxEntries {
			l.err = ErrTooManyIncludes
			break
		}
		// Git refuses to run with includes that go deeper, or in a circle. It knows no Optional here.
		next := expand(e.Value, filepath.Dir(path), l.home)
		if len(including) <= maxIncludeDepth && !slices.Contains(including, next) {
			file.Included[i] = l.load(next, including)
		}
	}
	return file
}

// Files returns f and each file that it may include, in the order in which git comes to them.
func (f *File) Files() []*File {
	files := []*File{f}
	for i := range f.Config {
		if included := f.Included[i]; included != nil {
			files = append(files, included.Files()...)
		}
	}
	return files
}

// All returns every entry that may come to hold.
func (f *File) All() (all Config) {
	for _, file := range f.Files() {
		all = append(all, file.Config...)
	}
	return all
}
