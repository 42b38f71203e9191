package runtime

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/plan"
)

func (st *stage) addFiles(s spec) error {
	for _, f := range s.Files {
		mounted := s.kindAt(f.Path) != ""
		name, inside := strings.CutPrefix(f.Path, plan.Inside+"/")
		// A bundle goes into an image's overlay, not over it, so that a package can replace it.
		replaceable := f.Source != "" && s.Root.Writable && !s.Root.Building
		var err error
		switch {
		case inside:
			err = st.writeFile(st.inside, name, f)
		case !mounted && (s.Root.Source == "" || replaceable):
			err = st.writeFile(st.tree, f.Path[1:], f)
		default:
			_, err = st.tree.Lstat(f.Path[1:])
			if !mounted && errors.Is(err, fs.ErrNotExist) {
				_ = st.writeFile(st.tree, f.Path[1:], plan.File{Mode: f.Mode}) // something in the image to cover
			}
			source := st.addCover(cover{Guard: plan.Guard{Path: f.Path}, generated: true})
			err = st.writeFile(st.inside, source, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// An emptyCopy is a file of the Plan's whose source the host has yet to write.
type emptyCopy struct {
	file   *os.File
	source string
}

func (st *stage) writeFile(root *os.Root, name string, f plan.File) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	mode := f.Mode.Perm() | 0o400
	if f.Source == "" {
		return root.WriteFile(name, []byte(f.Content), mode)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err == nil {
		st.empty = append(st.empty, emptyCopy{file, f.Source})
	}
	return err
}

func (st *stage) fillFiles() error {
	defer func() { st.empty = nil }()
	for _, c := range st.empty {
		source, err := os.Open(c.source)
		if err != nil {
			return err
		}
		_, err = io.Copy(c.file, source)
		if err := errors.Join(err, source.Close(), c.file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) addGuards(s spec) error {
	for _, g := range s.Guards {
		source := st.addCover(cover{Guard: g})
		if g.Kind == plan.Redirect {
			if err := st.inside.Symlink(g.Target, source); err != nil {
				return err
			}
		}
		if g.Kind == plan.Hide && len(g.Names) == 0 { // each has its own, so that opening one can be told
			mode := fs.FileMode(0o444)
			if g.Sealed {
				mode = 0
			}
			if err := st.inside.WriteFile(source, []byte(g.Content), mode); err != nil {
				return err
			}
		}
		if len(g.Names) > 0 {
			if err := st.addSkeleton(source, g.Names); err != nil {
				return err
			}
		}
	}
	// Parents first: covering one would bury what was done beneath it.
	slices.SortStableFunc(st.covers, func(a, b cover) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

// addSkeleton makes a directory of empty files. The names come from git's index, so one may be
// unusable, and is left out.
func (st *stage) addSkeleton(dir string, names []string) error {
	if err := st.inside.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := st.inside.OpenRoot(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		_ = st.writeFile(root, name, plan.File{Mode: 0o644})
	}
	return root.Close()
}

// addCover returns the name, in st.inside, for what the cover shows.
func (st *stage) addCover(c cover) string {
	name := fmt.Sprint(private, "/", len(st.covers))
	c.source = filepath.Join(plan.Inside, name)
	st.covers = append(st.covers, c)
	return name
}
