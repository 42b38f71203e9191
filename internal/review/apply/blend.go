package apply

import (
	"encoding/json"
	"io"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/patch"
)

// A Part says how much of a run's version of a text the project has. It is stored before the file
// is written, so the file's content tells afterwards whether the write took place.
type Part struct {
	Taken  []byte      `json:"taken"`  // the old version with the hunks that were applied before; nil if none
	Next   []byte      `json:"next"`   // the same, with the hunks that are being applied
	Result gitstore.ID `json:"result"` // the project's file once they are
}

// Parts holds a Part for each path.
type Parts map[review.Name]Part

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
	Merge  bool                   // with the user's edits
	Chosen map[review.Name][]byte // the text that a file's chosen hunks give; nil for all of them
	Parts  Parts                  // from earlier applies; Adapt adds to it
}

// Adapt turns each change to a text into one from what the project has now to what it should have.
// It leaves alone what it cannot combine, which Check then finds to be a conflict. It writes nothing.
func Adapt(s *review.Set, changes []review.Change, b Blend) ([]review.Change, error) {
	project, err := s.OpenProject()
	if err != nil {
		return nil, err
	}
	defer project.Close()
	for i, c := range changes {
		if c.EditsText() {
			if changes[i], err = adapt(s, project, c, b); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

func adapt(s *review.Set, project *nofollow.Dir, c review.Change, b Blend) (review.Change, error) {
	ours, found := readText(project, c.Path)
	chosen := b.Chosen[c.Path]
	plain := found == c.Old && chosen == nil
	if found.Kind != review.File || found == c.New || plain {
		return c, nil
	}
	t, ok, err := s.TextsOf(c)
	if !ok {
		return c, err
	}
	switch part := b.Parts[c.Path]; {
	case found.ID == c.Old.ID:
	case found.ID == part.Result:
		t.Base = string(part.Next)
	case part.Taken != nil:
		t.Base = string(part.Taken)
	}
	if chosen != nil {
		t.Theirs = string(chosen)
	}
	c.Texts = &t
	t.Result, ok = patch.Merge(t.Base, ours, t.Theirs)
	result := review.State{Kind: review.File, Perm: found.Perm, ID: review.BlobID(t.Result)}
	if found.Perm == c.Old.Perm {
		result.Perm = c.New.Perm
	}
	modesClash := c.New.Perm != c.Old.Perm && c.New.Perm != result.Perm
	unedited := ours == t.Base && (found.Perm == c.Old.Perm || found.Perm == c.New.Perm)
	switch {
	case !ok || modesClash:
		c.Merging = review.Overlaps
		return c, nil
	case result == found, unedited:
	case !b.Merge:
		c.Merging = review.Mergeable
		return c, nil
	default:
		c.Merging = review.Merged
	}
	b.Parts[c.Path] = Part{[]byte(t.Base), []byte(t.Theirs), result.ID}
	c.Old, c.New, t.Adapted = found, result, true
	return c, nil
}

// readText returns a file of the project, or no state if it is no text.
func readText(project *nofollow.Dir, path review.Name) (string, review.State) {
	f, info, err := project.OpenFile(string(path))
	if err != nil {
		return "", review.State{}
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, review.MaxText+1))
	if err != nil || !review.IsText(content) {
		return "", review.State{}
	}
	return string(content), review.State{Kind: review.File, Perm: info.Perm(), ID: review.BlobID(string(content))}
}
