package review

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// Limits on what is read to show the tips of one repository.
const (
	maxTips        = 2 * MaxTags
	maxTipContent  = 256 << 20
	maxCommitPaths = 1_000_000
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
	made     map[gitstore.ID]bool                  // the objects that the run brings
	tracked  func() map[string]gitstore.Difference // the files of head
	read     int                                   // bytes of content
	compared int                                   // paths of single commits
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
		r.made = map[gitstore.ID]bool{}
		for _, id := range c.Objects {
			r.made[id] = true
		}
		r.tracked = sync.OnceValue(func() map[string]gitstore.Difference {
			files, _ := r.store.Compare("", r.head) // without them, every path of the project counts as in the way
			return files
		})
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
		maps.DeleteFunc(own, func(path string, _ gitstore.Difference) bool {
			return found[path] == gitstore.Difference{}
		})
		found = own
	}
	if parents := r.store.Parents(tip); len(parents) == 3 && strings.HasPrefix(b.Suffix, "-stash") {
		untracked, err := r.store.Compare("", parents[2])
		maps.Copy(found, untracked)
		return found, err
	}
	return found, nil
}

// fill judges what a merge of the branch would write, and then what each of its commits would, since
// a rebase or a bisection checks out every one. Of those it keeps only what the user must know.
func (r *tipReader) fill(tip *Tip, b Branch) error {
	found, err := r.differences(b)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if err := r.add(tip, path, found[path], ""); err != nil {
			return err
		}
	}
	named := map[string]gitstore.Entry{}
	for path, d := range found {
		named[path] = d.New
	}
	return r.eachCommit(b, func(commit gitstore.ID, path string, d gitstore.Difference) error {
		if d.New.ID == "" || named[path] == d.New {
			return nil
		}
		named[path] = d.New
		return r.add(tip, path, d, commit)
	})
}

// eachCommit visits what each new commit of the branch has that none of its parents has.
func (r *tipReader) eachCommit(b Branch, visit func(gitstore.ID, string, gitstore.Difference) error) error {
	tip, err := r.store.Peel(b.Tip)
	seen := map[gitstore.ID]bool{}
	for queue := []gitstore.ID{tip}; len(queue) > 0 && err == nil; queue = queue[1:] {
		commit := queue[0]
		if !r.made[commit] || seen[commit] {
			continue
		}
		seen[commit] = true
		parents := r.store.Parents(commit)
		queue = append(queue, parents...)
		var own map[string]gitstore.Difference
		own, err = r.introduced(commit, parents)
		for _, path := range slices.Sorted(maps.Keys(own)) {
			err = cmp.Or(err, visit(commit, path, own[path]))
		}
	}
	return err
}

func (r *tipReader) introduced(commit gitstore.ID, parents []gitstore.ID) (map[string]gitstore.Difference, error) {
	if len(parents) == 0 {
		return r.store.Compare("", commit)
	}
	own, err := r.store.Compare(parents[0], commit)
	for _, parent := range parents[1:] {
		others, otherErr := r.store.Compare(parent, commit)
		maps.DeleteFunc(own, func(path string, _ gitstore.Difference) bool {
			return others[path] == gitstore.Difference{}
		})
		err = cmp.Or(err, otherErr)
	}
	if r.compared += len(own) + 1; r.compared > maxCommitPaths {
		return nil, errors.New("its commits change too many paths")
	}
	return own, err
}

// add judges one path of the tip or, unless that is empty, of an earlier commit.
func (r *tipReader) add(tip *Tip, path string, d gitstore.Difference, commit gitstore.ID) error {
	c := Change{Path: Name(Join(r.workTree, path)), Old: entryState(d.Old), New: entryState(d.New)}
	inRun := r.byPath[c.Path]
	shown := inRun != nil && Choice{}.Takes(*inRun)
	if shown && r.leavesAs(*inRun, c.New) {
		return nil
	}
	// Git replaces an ignored file or directory without a word, and removes it with the commit.
	inTheWay := d.New.Mode != gitstore.Submodule && r.inTheWay(path)
	// What the project has already, such as an edit of the user's that the run committed, is no news.
	passing := commit != "" && inTheWay
	if !shown && !passing && sameInGit(r.stateInProject(c), c.New) {
		return nil
	}
	if c.Withheld = r.barred(c); inTheWay {
		c.Withheld = cmp.Or(c.Withheld, "a path of yours that git does not track")
	}
	content := sync.OnceValues(func() ([]byte, []byte) { return r.content(d.Old), r.content(d.New) })
	if commit == "" {
		before, after := content()
		if c.Binary = !IsText(before) || !IsText(after); c.New.Kind == Link {
			r.resolver.Assume(r.InProject(c), string(after))
		}
	}
	if r.judge(&c, content); commit != "" && c.Withheld == "" && c.Runs == "" {
		return nil
	}
	before, after := content()
	if r.read > maxTipContent {
		return errors.New("it differs from the run's files in too much")
	}
	c.Binary, c.Commit = !IsText(before) || !IsText(after), commit
	if c.Withheld != "" && tip.Withheld == "" {
		tip.Withheld = fmt.Sprintf("it changes %s, %s", QuotePath(c.Path), c.Withheld)
	}
	tip.Changes, tip.Contents = append(tip.Changes, c), append(tip.Contents, [2][]byte{before, after})
	return nil
}

// inTheWay reports whether the project has something that git would remove to make a new path, and
// that is neither tracked nor part of the run's changes: anything at the path, or a file above it.
func (r *tipReader) inTheWay(rel string) bool {
	for p := rel; p != "."; p = filepath.Dir(p) {
		info, err := nofollow.Lstat(filepath.Join(string(r.Project), r.workTree, p))
		if err != nil {
			continue
		}
		inRun := r.byPath[Name(Join(r.workTree, p))]
		reviewed := inRun != nil && inRun.IgnoredAs == ""
		obstacle := p == rel || !info.IsDir()
		return obstacle && !reviewed && r.tracked()[p].New.ID == ""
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

// leavesAs reports whether git would record what a change leaves as want.
func (s *Set) leavesAs(c Change, want State) bool {
	sha256Names := len(want.ID) > len(c.New.ID)
	if c.New.HasContent() && want.HasContent() && (sha256Names || IsSparse(c.New.ID)) {
		c.New.ID, _ = Version(s.NewVersion(c)).ID(sha256Names)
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
		now, _, err = ReadStateLike(h, parent, name, BlobID(""))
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
