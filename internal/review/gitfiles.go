package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/host"
	"asb/internal/nofollow"
	"asb/internal/store"
)

const gitChangesFile = "git.json"

// gitChanges is what a command did to git's own files. No diff shows it, and no apply of a run
// writes it: it is there to be undone, or for the run to be continued.
type gitChanges struct {
	SchemaVersion int       `json:"schemaVersion"`
	Scanned       time.Time `json:"scanned"` // what changed later is not the command's work
	Trees         []gitTree `json:"trees"`
}

// A gitTree is the changes under one root. Its paths are relative to that.
type gitTree struct {
	Name    string      `json:"name"`
	Host    Name        `json:"host,omitempty"` // empty for the project
	Changes []gitChange `json:"changes"`
	Refs    []RefChange `json:"refs"`
	Indexes []gitChange `json:"indexes"`         // of the git directories that changed; the ID is that of what it stages
	Heads   []RefChange `json:"heads,omitempty"` // of a run: the HEAD beside each index that changed, and its commit
}

type gitChange struct {
	Change
	Role       role `json:"role"`
	Repository Name `json:"repository"` // the common directory
	GitDir     Name `json:"gitDir"`     // empty for a control file among the work tree's, whose Change is there too
}

// A RefChange is a ref that was made, moved or deleted.
type RefChange struct {
	Repository Name        `json:"repository"`
	Name       Name        `json:"name"`
	Old        gitstore.ID `json:"old,omitempty"`
	New        gitstore.ID `json:"new,omitempty"`
	Withheld   string      `json:"withheld,omitempty"`
}

func (r RefChange) path() Name { return Name(path.Join(string(r.Repository), string(r.Name))) }

func loadGitChanges(dir string) (gitChanges, error) {
	changes, err := store.Read[gitChanges](filepath.Join(dir, gitChangesFile), setVersion)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return changes, err
}

// A role is what a file means to git.
type role string

const (
	objectFile  role = "object"  // named by its content: harmless to have, fatal to lack
	refFile     role = "ref"     // a loose ref, or packed-refs
	stateFile   role = "state"   // HEAD, the index, and the progress of a merge
	minorFile   role = "minor"   // a log or a cache, which is not worth a conflict
	controlFile role = "control" // it may tell git what to run, or where to look
)

// roles gives the role of a path in a git directory, and of all under it. The first match wins.
// What matches none is a control file.
func roles() [][2]string {
	return [][2]string{
		{"objects/info/*alternates", "control"}, {"objects/info", "minor"}, {"objects/pack/multi-pack-index*", "minor"},
		{"objects", "object"}, {"lfs/objects", "object"}, {"sharedindex.*", "object"},
		{"reftable/tables.list", "state"}, {"reftable", "object"}, {"refs", "ref"}, {"packed-refs", "ref"},
		{"logs/refs/stash", "state"}, // the list of stashes
		{"logs", "minor"}, {"lfs", "minor"}, {"rr-cache", "minor"}, {"hooks/*.sample", "minor"}, {"info/refs", "minor"},
		{"FETCH_HEAD", "minor"}, {"ORIG_HEAD", "minor"}, {"*MSG", "minor"}, {"gc.*", "minor"}, {"description", "minor"},
		{"index", "state"}, {"*HEAD", "state"}, {"MERGE_*", "state"}, {"AUTO_MERGE", "state"}, {"BISECT_*", "state"},
		{"shallow", "state"}, {"locked", "state"}, {"info/exclude", "state"}, {"info/sparse-checkout", "state"},
	}
}

// A gitPlace says which git directory a path is in.
type gitPlace struct {
	gitDir     string // the innermost; empty in the work tree
	repository string // its common directory
	bare       string // in the work tree: the directory that git would take for a repository
}

func below(rel, dir string) string { return strings.TrimPrefix(rel, dir+"/") }

func (p *gitPlace) enter(rel string, base, now *node, newToo bool) {
	switch top, _, _ := strings.Cut(below(rel, p.gitDir), "/"); {
	case p.gitDir == "":
		if base.is(inGit) || newToo && gitstore.IsDotGit(path.Base(rel)) {
			p.gitDir, p.repository = rel, rel
		}
	case base.child("HEAD") == nil && now.child("HEAD") == nil:
	case top == "modules":
		p.gitDir, p.repository = rel, rel
	case top == "worktrees":
		p.gitDir = rel
	}
}

func (p *gitPlace) noteBare(rel string, base, now *node) {
	has := func(name string) bool { return base.child(name) != nil || now.child(name) != nil }
	if has("HEAD") && (has("objects") || has("commondir")) {
		p.bare = rel
	}
}

// roleOf returns "" for a file of the work tree that tells git nothing.
func (p gitPlace) roleOf(c Change) role {
	if p.gitDir == "" {
		controls := []string{"config", "config.worktree", "commondir", "hooks", "objects/info", "worktrees", "modules"}
		if p.bare != "" && fspath.WithinAny(below(string(c.Path), p.bare), controls) {
			return controlFile
		}
		return ""
	}
	rel := below(string(c.Path), p.gitDir)
	if c.Old.Kind == Link || c.New.Kind == Link || string(c.Path) == p.gitDir {
		return controlFile
	}
	for _, row := range roles() {
		parts := strings.Split(rel, "/")
		start := strings.Join(parts[:min(len(parts), strings.Count(row[0], "/")+1)], "/")
		if matches, _ := path.Match(row[0], start); matches {
			return role(row[1])
		}
	}
	return controlFile
}

// take moves the changes to git's files out of a comparison.
func (g *gitChanges) take(c *comparison, name string, now, before *nofollow.Dir) {
	t := gitTree{Name: name}
	if name != treeName {
		t.Host = c.Project
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool {
		found, ok := c.git[change.Path]
		if ok {
			found.Change = change
			t.Changes = append(t.Changes, found)
		}
		return found.GitDir != ""
	})
	if len(t.Changes) == 0 {
		return
	}
	if c.source.InPlace {
		t.interpret(now, before)
		t.spareOtherWorktrees(c.source, now)
	}
	for _, file := range t.Changes {
		if file.isIndex() && !c.source.InPlace {
			t.Heads = append(t.Heads, file.head(now))
		}
	}
	g.Trees = append(g.Trees, t)
}

// interpret finds the refs that changed, and each index that git only refreshed.
func (t *gitTree) interpret(now, before *nofollow.Dir) {
	seen := map[Name]bool{}
	for i, c := range t.Changes {
		index := gitChange{
			Change:     Change{Path: Name(path.Join(string(c.GitDir), "index"))},
			Repository: c.Repository,
			GitDir:     c.GitDir,
		}
		if c.GitDir != "" && !seen[index.Path] {
			seen[index.Path], index.New.ID = true, staged(index, now, now)
			t.Indexes = append(t.Indexes, index)
		}
		if c.isIndex() && sameEntries(c, before, now) {
			t.Changes[i].Role = minorFile
		}
		if c.Role != refFile || seen[c.Repository] {
			continue
		}
		seen[c.Repository] = true
		was, is, either := refsAt(before, c.Repository), refsAt(now, c.Repository), gitstore.Refs{}
		maps.Copy(either, was)
		maps.Copy(either, is)
		for _, name := range slices.Sorted(maps.Keys(either)) {
			if was[name] != is[name] && filepath.IsLocal(name) && path.Clean(name) == name {
				t.Refs = append(
					t.Refs,
					RefChange{Repository: c.Repository, Name: Name(name), Old: was[name], New: is[name]},
				)
			}
		}
	}
}

// refsAt returns no refs for a repository that cannot be read.
func refsAt(root *nofollow.Dir, repository Name) gitstore.Refs {
	dir, err := root.Sub(string(repository))
	if err != nil {
		return nil
	}
	defer dir.Close()
	refs, _ := gitstore.AllRefs(dir)
	return refs
}

// head returns the commit that is checked out in the file's git directory.
func (c gitChange) head(root *nofollow.Dir) RefChange {
	name, _ := filepath.Rel(string(c.Repository), path.Join(string(c.GitDir), "HEAD"))
	head := RefChange{Repository: c.Repository, Name: Name(name)}
	dir, err := root.Sub(string(c.Repository))
	if err == nil {
		defer dir.Close()
		head.New = refsAt(dir, ".").Head(dir, name)
	}
	return head
}

func (c gitChange) isIndex() bool { return string(c.Path) == path.Join(string(c.GitDir), "index") }

// sameEntries reports whether an index is whole in two trees, and stages the same content in both.
func sameEntries(index gitChange, kept, project *nofollow.Dir) bool {
	id := staged(index, kept, project)
	return id != "" && id == staged(index, project, project)
}

// staged returns a hash of the entries of an index in tree, or "" if it is missing or damaged.
func staged(index gitChange, tree, project *nofollow.Dir) gitstore.ID {
	text, _ := project.ReadFile(path.Join(string(index.Repository), "config"), git.MaxConfig)
	config, _ := git.ParseConfig(string(text))
	entries, err := git.ReadIndex(func(name string) ([]byte, error) {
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
	if err != nil {
		return ""
	}
	h := config.NewHash()
	for _, e := range entries {
		fmt.Fprintf(h, "%o %x %t %t %s\x00", e.Mode, e.ID, e.AssumeUnchanged, e.SkipWorktree, e.Path)
	}
	return gitstore.Sum(h)
}

// spareOtherWorktrees withholds the branch, HEAD and index of each worktree outside the project.
// The command could not see its files, so whoever works there moved them. What was deleted comes back.
func (t *gitTree) spareOtherWorktrees(source Source, now *nofollow.Dir) {
	const why = "another worktree's"
	theirs := map[Name]bool{} // git directories, branches and their logs
	for _, c := range t.Changes {
		if _, seen := theirs[c.GitDir]; seen || c.GitDir == "" {
			continue
		}
		full := now.Path(string(c.GitDir))
		workTree := cmp.Or(host.WorkTreeOf(full), full)
		_, err := nofollow.Lstat(workTree)
		theirs[c.GitDir] = err == nil && !fspath.Within(workTree, source.Project) &&
			(c.GitDir != c.Repository || c.GitDir == ".") &&
			full != string(source.GitDir)
		head, _ := now.ReadFile(path.Join(string(c.GitDir), "HEAD"), 4096)
		if branch, ok := strings.CutPrefix(
			strings.TrimSpace(string(head)),
			"ref: ",
		); ok && theirs[c.GitDir] &&
			t.touches(c.GitDir) {
			theirs[RefChange{Repository: c.Repository, Name: Name(branch)}.path()] = true
			theirs[RefChange{Repository: c.Repository, Name: Name("logs/" + branch)}.path()] = true
			theirs[RefChange{Repository: c.Repository, Name: "reftable/tables.list"}.path()] = true // it stands for every branch
		}
	}
	for i, c := range t.Changes {
		shared := c.GitDir == c.Repository && !c.isIndex() && !strings.HasSuffix(string(c.Path), "HEAD")
		if c.New.Kind != Nothing && (theirs[c.Path] || theirs[c.GitDir] && !shared) {
			t.Changes[i].Withheld = why
		}
	}
	for i, r := range t.Refs {
		if r.New != "" && theirs[r.path()] {
			t.Refs[i].Withheld = why
		}
	}
}

// touches reports whether the index or HEAD of a git directory was rewritten, as a commit there does.
func (t *gitTree) touches(gitDir Name) bool {
	return slices.ContainsFunc(t.Changes, func(c gitChange) bool {
		return c.GitDir == gitDir && c.New.Kind == File && (c.isIndex() || path.Base(string(c.Path)) == "HEAD")
	})
}

// GitWork counts the refs that a snapshot's command changed, and the other files of git's that matter.
func (s *Set) GitWork() (refs, files int, err error) {
	git, err := loadGitChanges(s.dir)
	for _, t := range git.Trees {
		refs += len(slices.DeleteFunc(t.Refs, func(r RefChange) bool { return r.Withheld != "" }))
		files += len(slices.DeleteFunc(t.Changes, func(c gitChange) bool {
			return c.Withheld != "" || c.Role == minorFile || c.GitDir == "" || c.Old == c.New
		}))
	}
	return refs, files, err
}
