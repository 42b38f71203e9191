package review

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review/merge"
)

// A Merging says how a change to a text stands to the user's own edits of it.
type Merging string

// A change that meets no edit has none of these.
const (
	Mergeable Merging = "possible"
	Overlaps  Merging = "overlap"
	Merged    Merging = "merged"
)

// A Part says how much of a run's version of a text the project has. It is stored before the file
// is written, so the file's content tells afterwards whether the write took place.
type Part struct {
	Taken  []byte      `json:"taken"`  // the old version with the hunks that were applied before; nil if none
	Next   []byte      `json:"next"`   // the same, with the hunks that are being applied
	Result gitstore.ID `json:"result"` // the project's file once they are
}

// Parts holds a Part for each path.
type Parts map[Name]Part

// MarshalJSON implements json.Marshaler, which would write keys as they are but read them as Names.
func (p Parts) MarshalJSON() ([]byte, error) {
	byText := map[string]Part{}
	for name, part := range p {
		text, _ := name.MarshalText() // it cannot fail
		byText[string(text)] = part
	}
	return json.Marshal(byText)
}

// A Blend is how texts are combined with what the project has.
type Blend struct {
	Merge  bool            // with the user's edits
	Chosen map[Name][]byte // the text that a file's chosen hunks give; nil for all of them
	Parts  Parts           // from earlier applies; Adapt adds to it
}

// texts are the versions of a file that Adapt worked from, and what is to be written.
type texts struct {
	base, theirs, result string
	adapted              bool // the change leads to result
}

// Adapt turns each change to a text into one from what the project has now to what it should have.
// It leaves alone what it cannot combine, which Check then finds to be a conflict. It writes nothing.
func (s *Set) Adapt(changes []Change, b Blend) ([]Change, error) {
	project, err := s.openProject()
	if err != nil {
		return nil, err
	}
	defer project.Close()
	for i, c := range changes {
		if c.editsText() {
			if changes[i], err = s.adapt(project, c, b); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

func (s *Set) adapt(project *nofollow.Dir, c Change, b Blend) (Change, error) {
	ours, found := readText(project, c.Path)
	chosen := b.Chosen[c.Path]
	if found.Kind != File || found == c.New || found == c.Old && chosen == nil {
		return c, nil
	}
	t, ok, err := s.texts(c)
	if !ok {
		return c, err
	}
	switch part := b.Parts[c.Path]; {
	case found.ID == c.Old.ID:
	case found.ID == part.Result:
		t.base = string(part.Next)
	case part.Taken != nil:
		t.base = string(part.Taken)
	}
	if chosen != nil {
		t.theirs = string(chosen)
	}
	c.texts = &t
	t.result, ok = merge.Merge(t.base, ours, t.theirs)
	result := State{File, found.Perm, blobID(t.result, false)}
	if found.Perm == c.Old.Perm {
		result.Perm = c.New.Perm
	}
	switch {
	case !ok || c.New.Perm != c.Old.Perm && c.New.Perm != result.Perm:
		c.Merging = Overlaps
		return c, nil
	case result == found, ours == t.base && (found.Perm == c.Old.Perm || found.Perm == c.New.Perm):
	case !b.Merge:
		c.Merging = Mergeable
		return c, nil
	default:
		c.Merging = Merged
	}
	b.Parts[c.Path] = Part{[]byte(t.base), []byte(t.theirs), result.ID}
	c.Old, c.New, t.adapted = found, result, true
	return c, nil
}

// readText returns a file of the project, or no state if it is no text.
func readText(project *nofollow.Dir, path Name) (string, State) {
	f, info, err := project.OpenFile(string(path))
	if err != nil {
		return "", State{}
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxText+1))
	if err != nil || !isText(content) {
		return "", State{}
	}
	return string(content), State{File, info.Perm(), blobID(string(content), false)}
}

func isText(content []byte) bool {
	return len(content) <= maxText && !bytes.Contains(content, []byte{0}) &&
		bytes.Count(content, []byte("\n")) <= maxLines
}

func blobID(content string, sha256Names bool) gitstore.ID {
	h := gitstore.NewHash("blob", int64(len(content)), sha256Names)
	h.Write([]byte(content))
	return gitstore.Sum(h)
}

// texts returns the two versions of a change, checked against their hashes, if both are text.
func (s *Set) texts(c Change) (t texts, ok bool, err error) {
	if c.texts != nil {
		return *c.texts, true, nil
	}
	before, after := s.sides(c)
	base, ok, err := before.text()
	if !ok || err != nil {
		return t, false, err
	}
	theirs, ok, err := after.text()
	if !ok || err != nil {
		return t, false, err
	}
	t = texts{base: string(base), theirs: string(theirs)}
	if blobID(t.base, false) != c.Old.ID || blobID(t.theirs, false) != c.New.ID {
		return t, false, errAltered(string(after))
	}
	return t, true, nil
}

// ChooseHunks shows ask each hunk of a change that is not applied yet, as a patch, and returns the
// text that the chosen ones give, or nil if that is all of them. A change that is not from one text
// to another is one hunk.
func (s *Set) ChooseHunks(c Change, ask func(patch string) bool) (text []byte, some bool, err error) {
	var t texts
	if c.editsText() {
		if t, _, err = s.texts(c); err != nil {
			return nil, false, err
		}
	}
	var head strings.Builder
	if t.base == t.theirs {
		err := s.WritePatch(&head, []Change{c}, false)
		return nil, err == nil && ask(head.String()), err
	}
	fmt.Fprintf(&head, "diff --git %s %s\n", QuotePath("a/"+c.Path), QuotePath("b/"+c.Path))
	if c.Old.gitMode() != c.New.gitMode() {
		fmt.Fprintf(&head, "old mode %s\nnew mode %s\n", c.Old.gitMode(), c.New.gitMode())
	}
	lines := merge.Lines(t.base)
	edits := merge.Edits(lines, merge.Lines(t.theirs))
	var chosen []merge.Edit
	for _, e := range edits {
		if ask(head.String() + e.Hunk(lines)) {
			chosen = append(chosen, e)
		}
	}
	if len(chosen) == len(edits) {
		return nil, true, nil
	}
	return []byte(merge.Apply(lines, chosen)), len(chosen) > 0, nil
}

func (c Change) editsText() bool {
	return c.Old.Kind == File && c.New.Kind == File && !c.OldLost && !c.Binary && c.IgnoredAs == ""
}
