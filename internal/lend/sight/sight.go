// Package sight is the host as those see it who look for the user's tools and agents: what is in a sandbox's
// view already, what must stay out of it, and which of the user's files can be believed.
package sight

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/text"
)

// MaxSettings bounds a file of settings.
const MaxSettings = 1 << 20

// A Host reads the user's files for one start. Its paths have their links resolved.
type Host struct {
	exposure.Reader
	RealHome string
	Project  string
	Cwd      string
	Writable []string // the project, the writable shares and a named home
	Shares   []string

	InSystem func(path string) bool // it is in view as part of the system
	IsSecret func(path string) bool // it is, or lies in, a place of keys or logins
	Withheld func(path string) bool // that, or a rule hides it
	Shown    func(path string) bool // the user has lifted its hiding

	Tell func(text, hint string)
	Warn func(text, hint string)
	Once func(topic, text, hint string) // speaks the first time that the topic comes up in the project
}

// InShare reports whether path is in view by the user's own choice.
func (h Host) InShare(path string) bool { return fspath.WithinAny(path, h.Shares) }

// IsWritable reports whether the command will be able to write path.
func (h Host) IsWritable(path string) bool { return fspath.WithinAny(path, h.Writable) }

// ReadOwn reads a file of the user's. It guarantees that no sandbox can have written what it returns,
// since that can allow hosts and show files.
func (h Host) ReadOwn(path string, limit int64) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	place, genuine := h.Genuine(path)
	if !place.Exists || !place.Mode.IsRegular() {
		return "", false
	}
	if !genuine || h.MayHaveChanged(place.Path) {
		touch := "touch -h " + text.Command(slices.Compact([]string{path, place.Path}))
		h.Warn(path+" is not carried in: a sandbox may have changed it", "read it, and while no sandbox runs: "+touch)
		return "", false
	}
	data, err := nofollow.ReadFile(place.Path, limit)
	if err != nil {
		h.Warn(fmt.Sprintf("%s is not carried in: %v", path, err), "")
		return "", false
	}
	return string(data), true
}

// ReadUnlessWithheld is ReadOwn for a file that a rule of the user's can keep out.
func (h Host) ReadUnlessWithheld(path string, limit int64) (string, bool) {
	if h.Withheld(h.Place(path).Path) {
		return "", false
	}
	return h.ReadOwn(path, limit)
}

// Entries lists what fits a pattern in dir. Only the last part of such a path may be a link.
func (h Host) Entries(dir, pattern string) (paths []string) {
	first, rest, deeper := strings.Cut(pattern, "/")
	candidates := []string{first}
	if strings.Contains(first, "*") {
		candidates = slices.DeleteFunc(Names(dir), func(name string) bool { return !Fits(first, name) })
	}
	for _, name := range candidates {
		place := h.Place(filepath.Join(dir, name))
		if last := !deeper || len(place.Links) > 0; last && place.Exists {
			paths = append(paths, filepath.Join(dir, name))
		} else if place.Mode.IsDir() {
			paths = append(paths, h.Entries(place.Path, rest)...)
		}
	}
	return paths
}

// Globs lists what fits any of the patterns in dir, and is reached through no link.
func (h Host) Globs(dir, patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		paths = append(paths, h.Entries(dir, pattern)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return len(h.Place(path).Links) > 0 })
}

// Fits matches a name as a shell does.
func Fits(pattern, name string) bool {
	ok, _ := filepath.Match(pattern, name)
	return ok && (name[0] != '.' || pattern[0] == '.')
}

// Names lists a directory, sorted. One that cannot be read is empty.
func Names(dir string) []string {
	entries, _ := os.ReadDir(dir)
	list := make([]string, len(entries))
	for i, entry := range entries {
		list[i] = entry.Name()
	}
	return list
}
