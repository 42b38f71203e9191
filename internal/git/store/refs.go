package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"asb/internal/git"
	"asb/internal/nofollow"
)

const maxRefFile = 4096

// Refs maps the full names of refs to their objects.
type Refs map[string]ID

// AllRefs reads every ref under refs/ that is not symbolic.
func AllRefs(common *nofollow.Dir) (Refs, error) {
	if _, err := common.Lstat("reftable"); err == nil {
		return nil, errors.New("its refs are in the reftable format, which asb does not read")
	}
	packed, err := common.ReadFile("packed-refs", maxInMemory)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	refs := parsePackedRefs(string(packed))
	refs.readLoose(common, "refs")
	return refs, nil
}

func parsePackedRefs(text string) Refs {
	refs := Refs{}
	for line := range strings.Lines(text) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if ID(id).valid() && strings.HasPrefix(name, "refs/") {
			refs[name] = ID(id)
		}
	}
	return refs
}

func (refs Refs) readLoose(common *nofollow.Dir, name string) {
	dir, err := common.Sub(name)
	if err != nil {
		if id := ID(readRef(common, name)); id.valid() {
			refs[name] = id
		}
		return
	}
	entries, _ := dir.Names()
	dir.Close()
	for _, entry := range entries {
		refs.readLoose(common, name+"/"+entry)
	}
}

func readRef(dir *nofollow.Dir, name string) string {
	content, _ := dir.ReadFile(name, maxRefFile)
	return strings.TrimSpace(string(content))
}

// Head returns the commit that the file head, a path in common, points to, or "".
func (refs Refs) Head(common *nofollow.Dir, head string) ID {
	content := readRef(common, head)
	if name, ok := git.ParseHead([]byte(content)); ok {
		return refs[name]
	}
	if ID(content).valid() {
		return ID(content)
	}
	return ""
}

// A Line is a place at which work may end: a ref, or a commit that only a HEAD or a log names.
type Line struct {
	Name string // as for a ref, without "refs/" and "heads/"
	Tip  ID
}

// Lines returns where work can be in a repository, tags apart, beginning with the file head.
// Commits that were amended or reset away are not among them.
func (refs Refs) Lines(common *nofollow.Dir, objects *Store, head string) []Line {
	lines := slices.Concat([]Line{{"HEAD", refs.Head(common, head)}}, refs.Under("refs/heads/"))
	more := func(name string, id ID) {
		if objects.Has(id) { // an old log may name what is long gone
			lines = append(lines, Line{name, id})
		}
	}
	for _, file := range append(Worktrees(common), ".") {
		more(path.Join("worktree", path.Base(file)), refs.Head(common, path.Join(file, "HEAD")))
		for _, entry := range readLog(common, path.Join(file, "logs/HEAD")) {
			_, left, _ := strings.Cut(entry, "\tcheckout: moving from ")
			left, _, _ = strings.Cut(left, " ")
			more("detached", ID(left))
		}
	}
	more("stash", refs["refs/stash"])
	for i, entry := range readLog(common, "logs/refs/stash") {
		_, id, _ := strings.Cut(entry, " ")
		id, _, _ = strings.Cut(id, " ")
		more(fmt.Sprint("stash/", i), ID(id))
	}
	for _, notes := range refs.Under("refs/notes/") {
		more("notes/"+notes.Name, notes.Tip)
	}
	return lines
}

// Under returns the refs whose names begin with prefix, in order and without it.
func (refs Refs) Under(prefix string) (lines []Line) {
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if name, ok := strings.CutPrefix(ref, prefix); ok {
			lines = append(lines, Line{name, refs[ref]})
		}
	}
	return lines
}

// Worktrees returns the git directories of the linked worktrees, as paths in common.
func Worktrees(common *nofollow.Dir) (dirs []string) {
	dir, err := common.Sub("worktrees")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Names()
	for _, name := range names {
		dirs = append(dirs, "worktrees/"+name)
	}
	return dirs
}

// readLog returns the entries of a reflog, newest first.
func readLog(common *nofollow.Dir, name string) []string {
	text, _ := common.ReadFile(name, maxInMemory)
	entries := slices.Collect(strings.Lines(string(text)))
	slices.Reverse(entries)
	return entries
}

// CreateRef points a new ref at id and returns its name, which follows prefix. It moves no ref: if
// the name is taken by another object, it chooses a similar one.
func CreateRef(common *nofollow.Dir, prefix, name string, id ID) (string, error) {
	refs, err := AllRefs(common)
	if err != nil {
		return "", err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if refs[prefix+dir] != "" { // a ref cannot be a directory of refs too
			name = strings.ReplaceAll(name, "/", "-")
		}
	}
	for i, wanted := 2, name; refs[prefix+name] != ""; i++ {
		if refs[prefix+name] == id {
			return name, nil
		}
		name = fmt.Sprintf("%s.%d", wanted, i)
	}
	return name, putFile(common, prefix+name, 0o644, strings.NewReader(string(id)+"\n"))
}
