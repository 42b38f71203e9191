package review

import (
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// settleRefs lists the refs that move. Their files are restored as they were, unless packed-refs is
// no longer the command's alone: then each ref is set by name, and the others stay.
func (r *rootRestoration) settleRefs(refs []RefChange, byName, restored map[Name]bool) error {
	now := map[Name]gitstore.Refs{}
	for i := range refs {
		ref := &refs[i]
		if !r.Again {
			ref.Old, ref.New = ref.New, ref.Old
		}
		if ref.New == "" && ref.Withheld == "" && r.wants(ref.path()) && r.checkedOutSince(*ref, restored) {
			ref.Withheld = "a branch that is checked out"
			r.leave(Change{Path: ref.path(), Withheld: ref.Withheld})
		}
		now[ref.Repository] = nil
		_, known := byName[ref.Repository]
		byName[ref.Repository] = byName[ref.Repository] || !known || ref.Withheld != "" || !r.wants(ref.path())
	}
	for repository := range now {
		now[repository] = refsAt(r.root, repository)
	}
	r.changes = slices.DeleteFunc(r.changes, func(c Change) bool {
		file := r.files[c.Path]
		return file.Role == refFile && byName[file.Repository] && c.Status() != 0 && path.Base(string(c.Path)) != "HEAD"
	})
	deleted := map[Name][]string{}
	for _, ref := range refs {
		if ref.Withheld != "" || !r.wants(ref.path()) {
			r.inUse[ref.Repository] = true
			continue
		}
		r.Paths = append(r.Paths, r.shown(ref.path()))
		if !r.mayMove(ref, now[ref.Repository][string(ref.Name)], byName[ref.Repository]) {
			continue
		}
		if byName[ref.Repository] && ref.New == "" {
			deleted[ref.Repository] = append(deleted[ref.Repository], string(ref.Name))
			r.put(ref.Repository, ref.path(), State{}, "")
		} else if byName[ref.Repository] {
			r.put(ref.Repository, ref.path(), State{Kind: File}, string(ref.New)+"\n")
		}
		ref.Repository = r.shown(ref.Repository)
		r.Refs = append(r.Refs, ref)
	}
	for repository, names := range deleted {
		if err := r.unpack(repository, names); err != nil {
			return err
		}
	}
	return nil
}

// checkedOutSince reports whether a HEAD that stays has come to name the ref after the command ended.
func (r *rootRestoration) checkedOutSince(ref RefChange, restored map[Name]bool) bool {
	common, err := r.root.Sub(string(ref.Repository))
	if err != nil {
		return false
	}
	defer common.Close()
	return slices.ContainsFunc(append(gitstore.Worktrees(common), "."), func(gitDir string) bool {
		head := path.Join(string(ref.Repository), gitDir, "HEAD")
		text, _ := r.root.ReadFile(head, 4096)
		info, _ := nofollow.Lstat(r.root.Path(head))
		return string(text) == "ref: "+string(ref.Name)+"\n" && !restored[Name(head)] &&
			time.Unix(0, info.Changed).After(r.git.Scanned)
	})
}

// mayMove reports whether a ref has yet to move, and notes a conflict that its file does not show.
func (r *rootRestoration) mayMove(ref RefChange, now gitstore.ID, byName bool) bool {
	reason := ""
	switch {
	case now == ref.New:
		return false
	case now != ref.Old && (byName || r.inUse[ref.Repository]): // else an undo was cut short between its files
		reason = "it moved afterwards"
	case ref.New != "" && r.inUse[ref.Repository] && !r.willHave(ref):
		reason = "git has since removed its commit " + string(ref.New)
	}
	if reason != "" {
		r.inUse[ref.Repository] = true
		r.changes = slices.DeleteFunc(r.changes, func(c Change) bool { return c.Path == ref.path() })
		r.conflict(Change{Path: ref.path()}, reason)
	}
	return reason == ""
}

// willHave reports whether the repository has the object that a ref is to name, or is given objects.
func (r *rootRestoration) willHave(ref RefChange) bool {
	dir, err := r.root.Sub(string(ref.Repository))
	if err != nil {
		return true
	}
	defer dir.Close()
	objects := gitstore.OpenStore(dir).FollowAlternates()
	defer objects.Close()
	return objects.Has(ref.New) ||
		slices.ContainsFunc(
			r.changes,
			func(c Change) bool { return r.files[c.Path].Role == objectFile && c.New.Kind == File },
		)
}

// unpack takes refs out of packed-refs, each with the line that peels it.
func (r *rootRestoration) unpack(repository Name, names []string) error {
	rel := path.Join(string(repository), "packed-refs")
	packed, err := r.root.ReadFile(rel, git.MaxIndex)
	if nofollow.Absent(err) {
		return nil
	}
	var rest strings.Builder
	dropped := false
	for line := range strings.Lines(string(packed)) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		dropped = slices.Contains(names, name) || dropped && line[0] == '^'
		if !dropped {
			rest.WriteString(line)
		}
	}
	r.put(repository, Name(rel), State{Kind: File}, rest.String())
	return err
}

// put adds a change from whatever is at rel now, to nothing or to a file with that content.
func (r *rootRestoration) put(repository, rel Name, to State, content string) {
	c := Change{Path: rel, New: to, texts: &texts{result: content, adapted: true}}
	_ = r.root.At(string(rel), func(parent *nofollow.Dir, name string) error { // Check reports a failure
		found, _, err := readState(io.Discard, parent, name)
		if err == nil {
			c.Old = found
		}
		return err
	})
	if to.Kind == File {
		c.New.Perm, c.New.ID = max(c.Old.Perm&0o666, 0o644), gitstore.Sum(hashText(content))
	}
	r.files[rel] = gitChange{Role: refFile, Repository: repository, GitDir: repository}
	if c.Old.Kind != Directory || to.Kind == File {
		r.changes = append(slices.DeleteFunc(r.changes, func(other Change) bool { return other.Path == rel }), c)
	}
}
