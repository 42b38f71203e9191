package review

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	gitstore "asb/internal/git/store"
)

// Limits on what is compared line by line, in memory. Anything else is streamed as a binary patch.
const (
	MaxText  = 4 << 20
	maxLines = 200_000
)

// IsText reports whether content is compared line by line.
func IsText(content []byte) bool {
	return len(content) <= MaxText && !bytes.Contains(content, []byte{0}) &&
		bytes.Count(content, []byte("\n")) <= maxLines
}

// ErrAltered is the error for kept content that does not match its id.
func ErrAltered(path string) error {
	return fmt.Errorf("%s is no longer what the run left", path)
}

// A Version is the path at which one version of a file is kept, or "" if there is none.
type Version string

// NewVersion returns where the run's version of a file is kept.
func (s *Set) NewVersion(c Change) string { return s.version(c, !s.Reversed) }

// OldVersion returns where the version from before the run is kept, unless it is lost.
func (s *Set) OldVersion(c Change) string { return s.version(c, s.Reversed) }

func (s *Set) version(c Change, later bool) string {
	if later {
		return filepath.Join(s.Dir, string(New), string(c.Path))
	}
	return filepath.Join(s.Dir, string(Old), string(c.Path))
}

// Versions returns the two versions of a change.
func (s *Set) Versions(c Change) (before, after Version) {
	if c.Old.HasContent() && !c.OldLost {
		before = Version(s.OldVersion(c))
	}
	if c.New.HasContent() {
		after = Version(s.NewVersion(c))
	}
	return before, after
}

// Open returns the content and its size.
func (s Version) Open() (io.ReadCloser, int64, error) {
	if s == "" {
		return io.NopCloser(strings.NewReader("")), 0, nil
	}
	f, err := os.Open(string(s))
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// Text returns the content, unless git would call it binary or it is too large.
func (s Version) Text() (content []byte, ok bool, err error) {
	r, size, err := s.Open()
	if err != nil {
		return nil, false, err
	}
	defer r.Close()
	if size > MaxText {
		return nil, false, nil
	}
	content = make([]byte, size)
	_, err = io.ReadFull(r, content)
	return content, IsText(content), err
}

// Start returns the content, or so much of it as shows that it is too large for a text.
func (s Version) Start() []byte {
	r, _, err := s.Open()
	if err != nil {
		return nil
	}
	defer r.Close()
	content, _ := io.ReadAll(io.LimitReader(r, MaxText+1))
	return content
}

// ID returns the name that git gives the content.
func (s Version) ID(sha256Names bool) (gitstore.ID, error) {
	r, size, err := s.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	h := gitstore.NewHash("blob", size, sha256Names)
	if s == "" {
		return gitstore.ID(strings.Repeat("0", 2*h.Size())), nil
	}
	_, err = io.Copy(h, r)
	return gitstore.Sum(h), err
}

// Texts are the versions of a text that a merge worked from, and what is to be written.
type Texts struct {
	Base, Theirs, Result string
	Adapted              bool // the change leads to Result
}

// TextsOf returns the two versions of a change, checked against their hashes, if both are text.
func (s *Set) TextsOf(c Change) (t Texts, ok bool, err error) {
	if c.Texts != nil {
		return *c.Texts, true, nil
	}
	before, after := s.Versions(c)
	base, ok, err := before.Text()
	if !ok || err != nil {
		return t, false, err
	}
	theirs, ok, err := after.Text()
	if !ok || err != nil {
		return t, false, err
	}
	t = Texts{Base: string(base), Theirs: string(theirs)}
	if BlobID(t.Base) != c.Old.ID || BlobID(t.Theirs) != c.New.ID {
		return t, false, ErrAltered(string(after))
	}
	return t, true, nil
}
