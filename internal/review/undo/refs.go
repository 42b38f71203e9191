package undo

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// settleGit decides the refs, and then drops the files of git's that must stay as they are.
func (r *root) settleGit() error {
	isMinor := func(c review.Change) bool { return r.files[c.Path].Role == git.MinorFile } // so not worth a conflict
	r.waive(func(c review.Change) bool { return isMinor(c) && (r.altered[c.Path] != "" || r.lacking(c) != "") })
	r.drop(func(c review.Change) bool {
		if isMinor(c) || r.altered[c.Path] != "" {
			return false
		}
		if lacking := r.lacking(c); lacking != "" {
			r.conflict(c, "git has since removed the object "+string(lacking))
			r.altered[c.Path] = "it lacks an object"
			return true
		}
		return false
	})
	stuck, err := r.settleRefs()
	r.keepWorkTreesCoherent(stuck)
	return err
}

// keepWorkTreesCoherent leaves the HEAD and the index of a work tree in which the user has gone on
// to another commit, and the list of stashes if the newest of them stays.
func (r *root) keepWorkTreesCoherent(stuck map[review.Name]bool) {
	busy := map[review.Name]bool{}
	r.drop(func(c review.Change) bool {
		file := r.files[c.Path]
		if file.Role != git.StateFile || r.altered[c.Path] != "" {
			return false
		}
		if _, known := busy[file.GitDir]; !known {
			branch, _ := git.HeadOf(r.Root.Path(string(file.GitDir)))
			checkedOut := review.RefChange{Repository: file.Repository, Name: review.Name(branch)}
			busy[file.GitDir] = stuck[checkedOut.Path()] || r.altered[headIn(file.GitDir)] != ""
		}
		stays := busy[file.GitDir]
		if name, isLog := strings.CutPrefix(string(c.Path), path.Join(string(file.GitDir), "logs")+"/"); isLog {
			stays = stuck[review.RefChange{Repository: file.Repository, Name: review.Name(name)}.Path()]
		}
		if stays {
			r.conflict(c, "what it goes with has moved afterwards")
		}
		return stays
	})
}

// settleRefs lists the refs that move, and returns the paths of those that conflict. Their files are
// restored as they were if those are the command's alone and all are wanted. Otherwise each ref is
// set by its name, and the others stay.
func (r *root) settleRefs() (stuck map[review.Name]bool, err error) {
	stuck = map[review.Name]bool{}
	pending := map[review.Name]bool{}
	for _, c := range r.changes {
		pending[c.Path] = r.altered[c.Path] == ""
	}
	byRepository := map[review.Name][]review.RefChange{}
	for _, ref := range r.refs {
		byRepository[ref.Repository] = append(byRepository[ref.Repository], ref)
	}
	for _, file := range r.files {
		if _, listed := byRepository[file.Repository]; !listed && file.Role == git.RefFile {
			byRepository[file.Repository] = nil // it was only packed
		}
	}
	for repository, refs := range byRepository {
		s := &refSettler{root: r, repository: repository, pending: pending, now: review.RefsAt(r.Root, repository)}
		if err := s.settle(refs, stuck); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(r.moving, func(a, b review.RefChange) int { return cmp.Compare(a.Path(), b.Path()) })
	return stuck, nil
}

// A refSettler decides the refs of one repository.
type refSettler struct {
	*root
	repository review.Name
	pending    map[review.Name]bool // the files that are to be written, and do not conflict
	now        gitstore.Refs
}

func (s *refSettler) file(name string) review.Name {
	return review.Name(path.Join(string(s.repository), name))
}

func (s *refSettler) settle(refs []review.RefChange, stuck map[review.Name]bool) error {
	byName := !s.filesAreOurs()
	var moving []review.RefChange
	for _, ref := range refs {
		if !s.wants(ref) {
			byName = true
		} else if reason := s.obstacle(ref, byName); reason != "" {
			byName, stuck[ref.Path()], s.stuck[s.repository] = true, true, s.now != nil
			s.conflict(review.Change{Path: ref.Path()}, reason)
		} else if s.Paths = append(s.Paths, s.shown(ref.Path())); s.now[string(ref.Name)] != ref.New {
			moving = append(moving, ref)
		}
	}
	if s.moving = append(s.moving, moving...); !byName {
		return nil
	}
	return s.setByName(refs, moving)
}

// filesAreOurs reports whether every file of refs that the command changed is to be restored, and
// git has not packed the refs since.
func (s *refSettler) filesAreOurs() bool {
	changed := false
	for _, file := range s.files {
		if file.Role == git.RefFile && file.Repository == s.repository && file.Status() != 0 {
			if changed = true; !s.pending[file.Path] {
				return false
			}
		}
	}
	packed := s.file("packed-refs")
	return changed && (s.pending[packed] || !s.changedSince(packed))
}

// wants reports whether the ref is chosen and may move. It names one that may not.
func (s *refSettler) wants(ref review.RefChange) bool {
	if !s.asked(ref.Path()) || !s.how.Due(s.shown(ref.Path())) {
		return false
	}
	switch {
	case ref.Withheld != "": // its file or its repository has been named
	case ref.Ignored && !s.how.Ignored:
	case s.isCheckedOut(ref):
		s.leave(review.Change{Path: ref.Path()}, "a branch that is checked out")
	default:
		return true
	}
	return false
}

// isCheckedOut reports whether moving the ref would pull it from under a work tree that stays as it is.
func (s *refSettler) isCheckedOut(ref review.RefChange) bool {
	common, err := s.Root.Sub(string(s.repository))
	if err != nil {
		return false
	}
	defer common.Close()
	return slices.ContainsFunc(append(gitstore.Worktrees(common), "."), func(gitDir string) bool {
		head, index := s.file(gitDir+"/HEAD"), s.file(gitDir+"/index")
		if branch, _ := git.HeadOf(common.Path(gitDir)); branch != string(ref.Name) || s.pending[head] {
			return false
		}
		// The HEAD is one that the command wrote and that stays, or one that the user has written since.
		_, commands := s.files[head]
		_, staged := s.files[index]
		if commands {
			return !s.pending[index] || ref.New == ""
		}
		return s.changedSince(head) && (!staged || ref.New == "")
	})
}

// obstacle says why a ref cannot move, or returns "".
func (s *refSettler) obstacle(ref review.RefChange, byName bool) string {
	now := s.now[string(ref.Name)]
	// An undo that was cut short between a loose ref and packed-refs has left the packed value in force.
	_, err := nofollow.Lstat(s.Root.Path(string(ref.Path())))
	halfway := !byName && err != nil && s.pending[s.file("packed-refs")]
	switch {
	case now == ref.New:
	case now != ref.Old && !halfway && ref.New == "":
		return "it moved afterwards"
	case now != ref.Old && !halfway:
		return "it moved afterwards; for the other commit, after --skip-conflicts: git branch NAME " +
			string(ref.New)
	case s.objectsOf(s.repository).lacks(ref.New):
		return "git has since removed its commit " + string(ref.New)
	}
	return ""
}

// setByName puts changes of its own in place of those to the files of refs.
func (s *refSettler) setByName(all, moving []review.RefChange) error {
	changed := map[review.Name]bool{}
	for _, ref := range all {
		changed[ref.Path()] = true
	}
	s.drop(func(c review.Change) bool { return changed[c.Path] && c.Status() != 0 })
	s.waive(func(c review.Change) bool {
		file := s.files[c.Path]
		symbolic := path.Base(string(c.Path)) == "HEAD"
		return file.Role == git.RefFile && file.Repository == s.repository && c.Status() != 0 && !symbolic
	})
	deleted := map[string]bool{}
	for _, ref := range moving {
		if deleted[string(ref.Name)] = ref.New == ""; ref.New == "" {
			s.put(ref.Path(), review.State{}, "")
		} else {
			s.put(ref.Path(), review.State{Kind: review.File}, string(ref.New)+"\n")
		}
	}
	return s.unpack(deleted)
}

// unpack takes refs out of packed-refs, each with the line that peels it.
func (s *refSettler) unpack(deleted map[string]bool) error {
	rel := s.file("packed-refs")
	packed, err := s.Root.ReadFile(string(rel), git.MaxIndex)
	if nofollow.Absent(err) {
		return nil
	}
	var rest strings.Builder
	dropped := false
	for line := range strings.Lines(string(packed)) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if dropped = deleted[name] || (dropped && line[0] == '^'); !dropped {
			rest.WriteString(line)
		}
	}
	if rest.Len() < len(packed) {
		s.put(rel, review.State{Kind: review.File}, rest.String())
	}
	return err
}

// put adds a change from whatever is at rel now, to nothing or to a file with that content.
func (s *refSettler) put(rel review.Name, to review.State, content string) {
	c := review.Change{Path: rel, New: to, Texts: &review.Texts{Result: content, Adapted: true}}
	_ = s.Root.At(string(rel), func(parent *nofollow.Dir, name string) error { // Check reports a failure
		found, _, err := review.ReadState(io.Discard, parent, name)
		if err == nil {
			c.Old = found
		}
		return err
	})
	if to.Kind == review.File {
		c.New.Perm, c.New.ID = max(c.Old.Perm&0o666, 0o644), review.BlobID(content)
	}
	s.files[rel] = review.GitChange{Role: git.RefFile, Repository: s.repository, GitDir: s.repository}
	if c.Old.Kind != review.Directory || to.Kind == review.File {
		s.drop(func(other review.Change) bool { return other.Path == rel })
		s.changes = append(s.changes, c)
	}
}

// arrivals returns the refs that an apply of the run made, as changes.
func arrivals(run *review.Set, arrived []review.Arrival) []review.GitTree {
	trees := []review.GitTree{{Name: review.ProjectRoot}}
	for _, c := range run.Commits {
		i := slices.IndexFunc(trees, func(t review.GitTree) bool { return cmp.Or(t.Host, run.Project) == c.Root })
		if i < 0 {
			i, trees = len(trees), append(trees, review.GitTree{Host: c.Root})
		}
		for _, b := range c.Branches[:min(len(c.Branches), len(arrived))] {
			made := review.RefChange{Repository: c.Path, Name: review.Name(arrived[0].Ref()), New: b.Tip}
			trees[i].Refs, arrived = append(trees[i].Refs, made), arrived[1:]
		}
	}
	return trees
}
