package undo

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// settleRefs lists the refs that move. Their files are restored as they were, unless packed-refs is
// no longer the command's alone: then each ref is set by name, and the others stay.
func (r *rootRestoration) settleRefs(refs []review.RefChange, byName, restored map[review.Name]bool) error {
	now := map[review.Name]gitstore.Refs{}
	for i := range refs {
		ref := &refs[i]
		if !r.Again {
			ref.Old, ref.New = ref.New, ref.Old
		}
		if ref.New == "" && ref.Withheld == "" && r.wants(ref.Path()) && r.checkedOutSince(*ref, restored) {
			ref.Withheld = "a branch that is checked out"
			r.leave(review.Change{Path: ref.Path(), Withheld: ref.Withheld})
		}
		now[ref.Repository] = nil
		_, known := byName[ref.Repository]
		byName[ref.Repository] = byName[ref.Repository] || !known || ref.Withheld != "" || !r.wants(ref.Path())
	}
	for repository := range now {
		now[repository] = review.RefsAt(r.Root, repository)
	}
	r.changes = slices.DeleteFunc(r.changes, func(c review.Change) bool {
		file := r.files[c.Path]
		return file.Role == git.RefFile && byName[file.Repository] && c.Status() != 0 && path.Base(string(c.Path)) != "HEAD"
	})
	deleted := map[review.Name][]string{}
	for _, ref := range refs {
		if ref.Withheld != "" || !r.wants(ref.Path()) {
			r.inUse[ref.Repository] = true
			continue
		}
		r.Paths = append(r.Paths, r.shown(ref.Path()))
		if !r.mayMove(ref, now[ref.Repository][string(ref.Name)], byName[ref.Repository]) {
			continue
		}
		if byName[ref.Repository] && ref.New == "" {
			deleted[ref.Repository] = append(deleted[ref.Repository], string(ref.Name))
			r.put(ref.Repository, ref.Path(), review.State{}, "")
		} else if byName[ref.Repository] {
			r.put(ref.Repository, ref.Path(), review.State{Kind: review.File}, string(ref.New)+"\n")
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
func (r *rootRestoration) checkedOutSince(ref review.RefChange, restored map[review.Name]bool) bool {
	common, err := r.Root.Sub(string(ref.Repository))
	if err != nil {
		return false
	}
	defer common.Close()
	return slices.ContainsFunc(append(gitstore.Worktrees(common), "."), func(gitDir string) bool {
		head := path.Join(string(ref.Repository), gitDir, "HEAD")
		text, _ := r.Root.ReadFile(head, 4096)
		info, _ := nofollow.Lstat(r.Root.Path(head))
		return string(text) == "ref: "+string(ref.Name)+"\n" && !restored[review.Name(head)] &&
			time.Unix(0, info.Changed).After(r.git.Scanned)
	})
}

// mayMove reports whether a ref has yet to move, and notes a conflict that its file does not show.
func (r *rootRestoration) mayMove(ref review.RefChange, now gitstore.ID, byName bool) bool {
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
		r.changes = slices.DeleteFunc(r.changes, func(c review.Change) bool { return c.Path == ref.Path() })
		r.conflict(review.Change{Path: ref.Path()}, reason)
	}
	return reason == ""
}

// willHave reports whether the repository has the object that a ref is to name, or is given objects.
func (r *rootRestoration) willHave(ref review.RefChange) bool {
	dir, err := r.Root.Sub(string(ref.Repository))
	if err != nil {
		return true
	}
	defer dir.Close()
	objects := gitstore.OpenStore(dir).FollowAlternates()
	defer objects.Close()
	return objects.Has(ref.New) ||
		slices.ContainsFunc(
			r.changes,
			func(c review.Change) bool { return r.files[c.Path].Role == git.ObjectFile && c.New.Kind == review.File },
		)
}

// unpack takes refs out of packed-refs, each with the line that peels it.
func (r *rootRestoration) unpack(repository review.Name, names []string) error {
	rel := path.Join(string(repository), "packed-refs")
	packed, err := r.Root.ReadFile(rel, git.MaxIndex)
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
	r.put(repository, review.Name(rel), review.State{Kind: review.File}, rest.String())
	return err
}

// put adds a change from whatever is at rel now, to nothing or to a file with that content.
func (r *rootRestoration) put(repository, rel review.Name, to review.State, content string) {
	c := review.Change{Path: rel, New: to, Texts: &review.Texts{Result: content, Adapted: true}}
	_ = r.Root.At(string(rel), func(parent *nofollow.Dir, name string) error { // Check reports a failure
		found, _, err := review.ReadState(io.Discard, parent, name)
		if err == nil {
			c.Old = found
		}
		return err
	})
	if to.Kind == review.File {
		c.New.Perm, c.New.ID = max(c.Old.Perm&0o666, 0o644), review.BlobID(content)
	}
	r.files[rel] = review.GitChange{Role: git.RefFile, Repository: repository, GitDir: repository}
	if c.Old.Kind != review.Directory || to.Kind == review.File {
		r.changes = append(slices.DeleteFunc(r.changes, func(other review.Change) bool { return other.Path == rel }), c)
	}
}

// arrivals returns the refs that an apply made, as changes.
func arrivals(s *review.Set, arrived []review.Arrival) (git review.GitChanges) {
	git.Trees = []review.GitTree{{Name: review.ProjectRoot}}
	for _, c := range s.Commits {
		if c.Root != s.Project && git.Trees[len(git.Trees)-1].Host != c.Root {
			git.Trees = append(git.Trees, review.GitTree{Host: c.Root})
		}
		t := &git.Trees[slices.IndexFunc(git.Trees, func(t review.GitTree) bool { return cmp.Or(t.Host, s.Project) == c.Root })]
		for i := 0; i < len(c.Branches) && len(arrived) > 0; i, arrived = i+1, arrived[1:] {
			t.Refs = append(t.Refs, review.RefChange{Repository: c.Path, Name: review.Name(arrived[0].Ref()), New: c.Branches[i].Tip})
		}
	}
	return git
}
