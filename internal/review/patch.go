package review

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	gitstore "asb/internal/git/store"
)

// Limits on what is compared line by line, in memory. Anything else is streamed as a binary patch.
const (
	maxText  = 4 << 20
	maxLines = 200_000
)

// A side is one version of a file: the path of its content, or "" if there is none.
type side string

func (s *Set) sides(c Change) (before, after side) {
	if c.Old.hasContent() && !c.OldLost {
		before = side(s.OldVersion(c))
	}
	if c.New.hasContent() {
		after = side(s.NewVersion(c))
	}
	return before, after
}

func (s side) open() (io.ReadCloser, int64, error) {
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

// text returns the content, unless git would call it binary or it is too large.
func (s side) text() (content []byte, ok bool, err error) {
	r, size, err := s.open()
	if err != nil {
		return nil, false, err
	}
	defer r.Close()
	if size > maxText {
		return nil, false, nil
	}
	content = make([]byte, size)
	_, err = io.ReadFull(r, content)
	return content, isText(content), err
}

func (s side) id(sha256Names bool) (gitstore.ID, error) {
	r, size, err := s.open()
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

// hunks returns the unified diff of two sides, without its header.
func hunks(before, after side) (body []byte, binary bool, err error) {
	a, aIsText, err := before.text()
	if err != nil {
		return nil, false, err
	}
	b, bIsText, err := after.text()
	if err != nil || !aIsText || !bIsText {
		return nil, true, err
	}
	return unified(a, b), false, nil
}

func unified(a, b []byte) []byte {
	_, body, _ := bytes.Cut(diff.Diff("a", a, "b", b), []byte("\n+++ b\n"))
	return body
}

func (s *Set) countLines(c *Change) error {
	if c.Old.ID == c.New.ID {
		return nil
	}
	body, binary, err := hunks(s.sides(*c))
	c.Binary, c.Insertions, c.Deletions = binary, bytes.Count(body, []byte("\n+")), bytes.Count(body, []byte("\n-"))
	return err
}

// WritePatch writes changes as git diff --binary does. Without binaries, it only names them.
func (s *Set) WritePatch(w io.Writer, changes []Change, binaries bool) error {
	p := patcher{bufio.NewWriter(w), s, binaries}
	for _, c := range changes {
		parts := []Change{c}
		switch {
		case c.OldLost && c.New.hasContent():
			// As a new file it is refused by git apply, and cannot undo the user's edit.
			parts[0].Old = State{}
		case c.Status() == 'T':
			parts = []Change{{Path: c.Path, Old: c.Old}, {Path: c.Path, New: c.New}}
		}
		for _, part := range parts {
			if err := p.file(part); err != nil {
				return err
			}
		}
	}
	return p.Flush()
}

type patcher struct {
	*bufio.Writer
	set      *Set
	binaries bool
}

// gitMode returns the mode that git records, or "" for what it does not.
func (s State) gitMode() string {
	switch {
	case s.Kind == Link:
		return "120000"
	case s.Kind != File:
		return ""
	case s.Perm&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// InPatch reports whether a patch can express the change. It has no empty directories, and of
// modes only the owner's permission to execute.
func (c Change) InPatch() bool { return c.Old.ID != c.New.ID || c.Old.gitMode() != c.New.gitMode() }

func (p patcher) file(c Change) error {
	if !c.InPatch() {
		return nil
	}
	from, to := QuotePath("a/"+c.Path), QuotePath("b/"+c.Path)
	fmt.Fprintf(p, "diff --git %s %s\n", from, to)
	sameMode := ""
	switch oldMode, newMode := c.Old.gitMode(), c.New.gitMode(); {
	case oldMode == "":
		fmt.Fprintf(p, "new file mode %s\n", newMode)
		from = "/dev/null"
	case newMode == "":
		fmt.Fprintf(p, "deleted file mode %s\n", oldMode)
		to = "/dev/null"
	case oldMode != newMode:
		fmt.Fprintf(p, "old mode %s\nnew mode %s\n", oldMode, newMode)
	default:
		sameMode = " " + oldMode
	}
	if c.Old.ID == c.New.ID {
		return nil
	}
	if err := p.index(c, sameMode); err != nil {
		return err
	}
	return p.content(c, from, to)
}

func (p patcher) index(c Change, mode string) error {
	before, after := p.set.sides(c)
	oldID, err := before.id(p.set.SHA256)
	if err != nil {
		return err
	}
	newID, err := after.id(p.set.SHA256)
	if err == nil && !p.set.SHA256 && after != "" && newID != c.New.ID {
		err = errAltered(string(after))
	}
	if !p.binaries {
		oldID, newID = oldID[:min(len(oldID), 7)], newID[:min(len(newID), 7)]
	}
	fmt.Fprintf(p, "index %s..%s%s\n", oldID, newID, mode)
	return err
}

func (p patcher) content(c Change, from, to string) error {
	before, after := p.set.sides(c)
	body, binary, err := hunks(before, after)
	switch {
	case err != nil:
	case binary && !p.binaries:
		_, err = fmt.Fprintf(p, "Binary files %s and %s differ\n", from, to)
	case binary:
		fmt.Fprintln(p, "GIT binary patch")
		if err = writeLiteral(p, after); err == nil {
			err = writeLiteral(p, before)
		}
	case len(body) > 0:
		_, err = fmt.Fprintf(p, "--- %s\n+++ %s\n%s", endName(from), endName(to), body)
	}
	return err
}

// endName marks the end of a name that has a space in it, as git does.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// QuotePath quotes a path as git does, if it has anything in it that could be misread.
func QuotePath(name Name) string {
	s := string(name)
	// Some versions of git apply misread a header in which a directory's name ends in a space.
	if !strings.Contains(s+"/", " /") && !strings.ContainsFunc(s, func(r rune) bool {
		return r == '"' || r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r)
	}) {
		return s
	}
	quoted := []byte{'"'}
	for _, b := range []byte(s) {
		if i := strings.IndexByte("\t\n\r\"\\", b); i >= 0 {
			quoted = append(quoted, '\\', `tnr"\`[i])
		} else if b < ' ' || b > '~' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
