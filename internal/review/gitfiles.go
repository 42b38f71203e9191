package review

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// ProjectRoot is the name of the root that is the project. The others are git directories outside it.
const ProjectRoot = "tree"

// RootDir returns where the content of a root's changes is kept.
func RootDir(dir, name string) string {
	if name == ProjectRoot {
		return dir
	}
	return filepath.Join(dir, name)
}

const gitChangesFile = "git.json"

// GitChanges is what a command did to git's own files. No diff shows it, and no apply of a run
// writes it: it is there to be undone, or for the run to be continued.
type GitChanges struct {
	SchemaVersion int       `json:"schemaVersion"`
	Scanned       time.Time `json:"scanned"` // what changed later is not the command's work
	Trees         []GitTree `json:"trees"`
}

// A GitTree is the changes under one root. Its paths are relative to that.
type GitTree struct {
	Name    string      `json:"name"`
	Host    Name        `json:"host,omitempty"` // empty for the project
	Changes []GitChange `json:"changes"`
	Refs    []RefChange `json:"refs"`
	Heads   []RefChange `json:"heads,omitempty"` // of a run: the HEAD beside each index that changed, and its commit
}

// Repositories returns the common directories in which something changed, in order.
func (t GitTree) Repositories() []Name {
	names := map[Name]bool{}
	for _, c := range t.Changes {
		if c.GitDir != "" {
			names[c.Repository] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// A GitChange is a change to a file that means something to git.
type GitChange struct {
	Change
	Role       git.Role `json:"role"`
	Repository Name     `json:"repository"` // the common directory
	GitDir     Name     `json:"gitDir"`     // empty for a control file among the work tree's, whose Change is there too
}

// IsIndex reports whether the file is the index of its git directory.
func (c GitChange) IsIndex() bool { return string(c.Path) == path.Join(string(c.GitDir), "index") }

// Matters reports whether the change is one that a user could want undone.
func (c GitChange) Matters() bool {
	newObject := c.Role == git.ObjectFile && c.Old.Kind == Nothing
	return c.Withheld == "" && c.Role != git.MinorFile && c.GitDir != "" && c.Old != c.New && !newObject
}

// A RefChange is a ref that was made, moved or deleted.
type RefChange struct {
	Repository Name        `json:"repository"`
	Name       Name        `json:"name"`
	Old        gitstore.ID `json:"old,omitempty"`
	New        gitstore.ID `json:"new,omitempty"`
	Withheld   string      `json:"withheld,omitempty"`
	Ignored    bool        `json:"ignored,omitempty"` // it was moved in a work tree that the project ignores
}

// Path returns the file of the ref when it is loose.
func (r RefChange) Path() Name { return Name(path.Join(string(r.Repository), string(r.Name))) }

// Save stores the changes beside the set in dir.
func (g GitChanges) Save(dir string) error {
	if len(g.Trees) == 0 {
		return os.RemoveAll(filepath.Join(dir, gitChangesFile))
	}
	g.SchemaVersion = setVersion
	return store.WriteCompact(filepath.Join(dir, gitChangesFile), g)
}

// LoadGitChanges returns those that lie beside the set in dir.
func LoadGitChanges(dir string) (GitChanges, error) {
	changes, err := store.Read[GitChanges](filepath.Join(dir, gitChangesFile), setVersion)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return changes, err
}

// GitWork counts the refs that a snapshot's command changed, and the other files of git's that matter.
func (s *Set) GitWork() (refs, files int, err error) {
	changes, err := LoadGitChanges(s.Dir)
	for _, t := range changes.Trees {
		refs += len(slices.DeleteFunc(t.Refs, func(r RefChange) bool { return r.Withheld != "" }))
		files += len(slices.DeleteFunc(t.Changes, func(c GitChange) bool {
			return !c.Matters()
		}))
	}
	return refs, files, err
}

// RefsAt returns no refs for a repository that cannot be read.
func RefsAt(root *nofollow.Dir, repository Name) gitstore.Refs {
	dir, err := root.Sub(string(repository))
	if err != nil {
		return nil
	}
	defer dir.Close()
	refs, _ := gitstore.AllRefs(dir)
	return refs
}

// SameEntries reports whether an index is whole in two trees, and stages the same content in both.
func SameEntries(index GitChange, kept, project *nofollow.Dir) bool {
	before, keptErr := IndexEntries(index, kept, project)
	after, projectErr := IndexEntries(index, project, project)
	return keptErr == nil && projectErr == nil && reflect.DeepEqual(before, after)
}

// IndexEntries reads the index in tree, of a repository whose other files are in the project.
func IndexEntries(index GitChange, tree, project *nofollow.Dir) ([]git.IndexEntry, error) {
	text, _ := project.ReadFile(path.Join(string(index.Repository), "config"), git.MaxConfig)
	config, _ := git.ParseConfig(string(text))
	return git.ReadIndex(func(name string) ([]byte, error) {
		rel := path.Join(string(index.GitDir), name)
		data, err := tree.ReadFile(rel, git.MaxIndex)
		if err != nil && name != "index" { // the shared half of a split index, which did not change
			return project.ReadFile(rel, git.MaxIndex)
		}
		sum := config.NewHash()
		end := max(0, len(data)-sum.Size())
		sum.Write(data[:end])
		if !bytes.Equal(sum.Sum(nil), data[end:]) && len(bytes.Trim(data[end:], "\x00")) > 0 {
			err = errors.New("damaged")
		}
		return data, err
	}, config)
}
