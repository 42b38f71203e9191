// Package patch shows changes as git does, and works on the lines of texts: it finds the edits between
// two, lets the user choose among them, and merges those of two authors as git merge-file does.
package patch

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"asb/internal/review"
)

// hunks returns the unified diff of two sides, without its header.
func hunks(before, after review.Version) (body []byte, binary bool, err error) {
	a, aIsText, err := before.Text()
	if err != nil {
		return nil, false, err
	}
	b, bIsText, err := after.Text()
	if err != nil || !aIsText || !bIsText {
		return nil, true, err
	}
	return unified(a, b), false, nil
}

func unified(a, b []byte) []byte {
	_, body, _ := bytes.Cut(diff.Diff("a", a, "b", b), []byte("\n+++ b\n"))
	return body
}

// Count notes in a change whether it is binary, and how many lines it adds and removes.
func Count(s *review.Set, c *review.Change) error {
	if c.Old.ID == c.New.ID {
		return nil
	}
	body, binary, err := hunks(s.Versions(*c))
	c.Binary, c.Insertions, c.Deletions = binary, bytes.Count(body, []byte("\n+")), bytes.Count(body, []byte("\n-"))
	return err
}

// Write writes changes as git diff --binary does. Without binaries, it only names them.
func Write(w io.Writer, s *review.Set, changes []review.Change, binaries bool) error {
	p := patcher{bufio.NewWriter(w), s, binaries}
	for _, c := range changes {
		parts := []review.Change{c}
		switch {
		case c.OldLost && c.New.HasContent():
			// As a new file it is refused by git apply, and cannot undo the user's edit.
			parts[0].Old = review.State{}
		case c.Status() == 'T':
			parts = []review.Change{{Path: c.Path, Old: c.Old}, {Path: c.Path, New: c.New}}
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
	set      *review.Set
	binaries bool
}

func (p patcher) file(c review.Change) error {
	if !c.InPatch() {
		return nil
	}
	from, to := review.QuotePath("a/"+c.Path), review.QuotePath("b/"+c.Path)
	fmt.Fprintf(p, "diff --git %s %s\n", from, to)
	sameMode := ""
	switch oldMode, newMode := c.Old.GitMode(), c.New.GitMode(); {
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

func (p patcher) index(c review.Change, mode string) error {
	before, after := p.set.Versions(c)
	oldID, err := before.ID(p.set.SHA256)
	if err != nil {
		return err
	}
	newID, err := after.ID(p.set.SHA256)
	if err == nil && !p.set.SHA256 && !review.IsSparse(c.New.ID) && after != "" && newID != c.New.ID {
		err = review.ErrAltered(string(after))
	}
	if !p.binaries {
		oldID, newID = oldID[:min(len(oldID), 7)], newID[:min(len(newID), 7)]
	}
	fmt.Fprintf(p, "index %s..%s%s\n", oldID, newID, mode)
	return err
}

func (p patcher) content(c review.Change, from, to string) error {
	before, after := p.set.Versions(c)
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

// OfTip shows change i of a tip. It is for reading only.
func OfTip(tip review.Tip, i int) []byte {
	c, before, after := tip.Changes[i], tip.Contents[i][0], tip.Contents[i][1]
	patch := fmt.Appendf(nil, "diff %s %s\n", review.QuotePath("a/"+c.Path), review.QuotePath("b/"+c.Path))
	if c.Old.GitMode() != c.New.GitMode() {
		patch = fmt.Appendf(patch, "mode %s => %s\n", cmp.Or(c.Old.GitMode(), "none"), cmp.Or(c.New.GitMode(), "none"))
	}
	if c.Binary {
		return append(patch, "Binary files differ\n"...)
	}
	return append(patch, unified(before, after)...)
}
