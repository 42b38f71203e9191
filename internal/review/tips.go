package review

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// Limits on what is read to show the tips of one repository.
const (
	maxTips       = 2 * MaxTags
	maxTipContent = 256 << 20
)

// A Tip is what merging one of a run's branches or tags would bring into the project, beyond what
// the run's changes show: a command can commit what it never puts in the work tree.
type Tip struct {
	Repository Name        `json:"repository"`
	Suffix     string      `json:"suffix"`             // of its name, after asb/RUN
	Changes    []Change    `json:"changes"`            // by their paths in the project
	Withheld   string      `json:"withheld,omitempty"` // why it does not arrive under that name
	Contents   [][2][]byte `json:"-"`                  // of each change, before and after
}

// A tipReader compares the tips of one repository with the project as it is now.
type tipReader struct {
	*Set
	project  *nofollow.Dir
	store    *gitstore.Store
	workTree string // relative to the project
	head     gitstore.ID
	baseOf   func(gitstore.ID) gitstore.ID
	read     int
}

// readTips returns a Tip for each of the branches. One that cannot be read to its end is withheld.
func (s *Set) readTips(c Commits) []Tip {
	tips := make([]Tip, len(c.Branches))
	err := s.WithRepository(c, func(objects, common *nofollow.Dir) error {
		refs, err := gitstore.AllRefs(common)
		if err != nil {
			return err
		}
		project, err := s.OpenProject()
		if err != nil {
			return err
		}
		defer project.Close()
		r := tipReader{
			Set:      s,
			project:  project,
			store:    gitstore.OpenStore(common).FollowAlternates().With(objects),
			workTree: s.workTreeOf(c, common),
		}
		defer r.store.Close()
		gitDir, _ := git.DirOf(filepath.Join(string(s.Project), r.workTree))
		r.head = refs.Head(common, c.HeadFile(Name(gitDir)))
		r.baseOf = r.store.Bases(r.head, c.Objects)
		for i, b := range c.Branches {
			if i >= maxTips {
				tips[i].Withheld = "there are too many to review"
			} else if err := r.fill(&tips[i], b); err != nil {
				tips[i].Withheld = "it cannot be reviewed: " + err.Error()
			}
		}
		return nil
	})
	for i, b := range c.Branches {
		tips[i].Repository, tips[i].Suffix = Name(c.Dir()), b.Suffix
		if err != nil {
			tips[i].Withheld = "it cannot be reviewed: " + err.Error()
		}
	}
	return tips
}

// differences returns what a merge of the branch could change in the work tree.
func (r *tipReader) differences(b Branch) (map[string]gitstore.Difference, error) {
	tip, err := r.store.Peel(b.Tip)
	if tip == "" {
		return nil, err
	}
	found, err := r.store.Compare(r.head, tip)
	if err != nil {
		return nil, err
	}
	if base := r.baseOf(tip); base != r.head {
		own, err := r.store.Compare(base, tip)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(
			own,
			func(path string, _ gitstore.Difference) bool { return found[path] == gitstore.Difference{} },
		)
		found = own
	}
	if parents := r.store.Parents(tip); len(parents) == 3 && strings.HasPrefix(b.Suffix, "-stash") {
		untracked, err := r.store.Compare("", parents[2])
		maps.Copy(found, untracked)
		return found, err
	}
	return found, nil
}

func (r *tipReader) fill(tip *Tip, b Branch) error {
	found, err := r.differences(b)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(found)) {
		d := found[path]
		c := Change{Path: Name(Join(r.workTree, path)), Old: entryState(d.Old), New: entryState(d.New)}
		inRun := r.byPath[c.Path]
		shown := inRun != nil && Choice{}.Takes(*inRun)
		if shown && r.showsTheSame(*inRun, c.New) {
			continue
		}
		// What the project has already, such as an edit of the user's that the run committed, is no news.
		if !shown && sameInGit(r.stateInProject(c), c.New) {
			continue
		}
		before, after := r.content(d.Old), r.content(d.New)
		if r.read > maxTipContent {
			return errors.New("it differs from the run's files in too much")
		}
		c.Binary = !IsText(before) || !IsText(after)
		c.Withheld = r.barred(c)
		if c.New.Kind == Link {
			r.resolver.Assume(r.InProject(c), string(after))
		}
		// Git replaces an ignored file or directory without a word.
		if d.New.Mode != gitstore.Submodule && r.inTheWay(path, found) {
			c.Withheld = cmp.Or(c.Withheld, "a path of yours that git does not track")
		}
		r.judge(&c, func() ([]byte, []byte) { return before, after })
		if c.Withheld != "" && tip.Withheld == "" {
			tip.Withheld = fmt.Sprintf("it changes %s, %s", QuotePath(c.Path), c.Withheld)
		}
		tip.Changes, tip.Contents = append(tip.Changes, c), append(tip.Contents, [2][]byte{before, after})
	}
	return nil
}

// inTheWay reports whether the project has something that a merge would remove to make a new path,
// and that is neither tracked nor part of the run's changes: anything at the path, or a file above it.
func (r *tipReader) inTheWay(rel string, found map[string]gitstore.Difference) bool {
	for p := rel; p != "."; p = filepath.Dir(p) {
		info, err := nofollow.Lstat(filepath.Join(string(r.Project), r.workTree, p))
		if err == nil {
			inRun := r.byPath[Name(Join(r.workTree, p))]
			return (p == rel || !info.IsDir()) && found[p].Old.ID == "" && (inRun == nil || inRun.IgnoredAs != "")
		}
	}
	return false
}

func entryState(e gitstore.Entry) State {
	switch e.Mode {
	case "":
		return State{}
	case "120000":
		return State{Link, 0, e.ID}
	case "100755":
		return State{File, 0o755, e.ID}
	}
	return State{File, 0o644, e.ID}
}

func sameInGit(a, b State) bool { return a.ID == b.ID && a.GitMode() == b.GitMode() }

func (r *tipReader) showsTheSame(c Change, want State) bool {
	if len(want.ID) > len(c.New.ID) && c.New.HasContent() { // the repository names objects by SHA-256
		c.New.ID, _ = Version(r.NewVersion(c)).ID(true)
	}
	return sameInGit(c.New, want)
}

// stateInProject returns what the project has at the change's path, named as the repository would.
func (r *tipReader) stateInProject(c Change) (now State) {
	_ = r.project.At(string(c.Path), func(parent *nofollow.Dir, name string) error { // what is out of reach is absent
		info, err := parent.Lstat(name)
		if err != nil {
			return err
		}
		h := gitstore.NewHash("blob", info.Size, len(cmp.Or(c.New.ID, c.Old.ID)) > 40)
		now, _, err = ReadState(h, parent, name)
		if now.HasContent() {
			now.ID = gitstore.Sum(h)
		}
		return err
	})
	return now
}

func (r *tipReader) content(e gitstore.Entry) []byte {
	if e.Mode == gitstore.Submodule {
		return fmt.Appendf(nil, "Subproject commit %s\n", e.ID)
	}
	content := r.store.Start(e.ID, MaxText+1)
	r.read += len(content)
	return content
}
