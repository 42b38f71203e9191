package tool

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"asb/internal/fspath"
	"asb/internal/tool/known"
)

// maxPiece is the size up to which a manager's settings file is copied. It rewrites such files.
const maxPiece = 16 << 10

// A SplitRoot is a version manager's directory, of which the sandbox has its own. The host's
// versions are Dirs in it.
type SplitRoot struct {
	fspath.Place
	Name     string
	Env      string            // the variable that says where it is
	Hidden   []string          // credentials in its versions
	OnPath   map[string]string // where entries of PATH lead, if that is in it and in none of its pieces
	Versions []string          // patterns of the paths of versions
	Files    map[string]string // the text of its small files, by path
	Aliases  []fspath.Link     // its links, such as a name for the latest version
}

// splits reports whether the sandbox can have its own root at place: that must lie in the private home.
func (f *finder) splits(root known.Root, place fspath.Place) bool {
	inHome := place.Path != f.RealHome && fspath.Within(place.Path, f.RealHome)
	shared := f.IsWritable(place.Path) || f.InShare(place.Path)
	return f.split && root.Versions != "" && inHome && !shared && !f.Withheld(place.Path)
}

func (f *finder) addSplitRoot(root known.Root, place fspath.Place) {
	split := SplitRoot{
		Place:  place,
		Name:   root.Name,
		Env:    root.Env,
		Hidden: f.Globs(place.Path, root.Hide),
		Files:  map[string]string{},
		OnPath: map[string]string{},
	}
	for pattern := range strings.FieldsSeq(root.Versions) {
		split.Versions = append(split.Versions, filepath.Join(place.Path, pattern))
	}
	for pattern := range strings.FieldsSeq(root.Versions + " " + root.Pieces + " " + root.Shims) {
		for _, path := range f.Entries(place.Path, pattern) {
			f.addPiece(&split, path, pattern == root.Shims)
		}
	}
	f.Packages.Roots = append(f.Packages.Roots, split)
}

func (f *finder) addPiece(split *SplitRoot, path string, shims bool) {
	piece, ok := f.Genuine(path)
	switch {
	case !ok:
	case len(piece.Links) > 0:
		// Like any link in a root that is shown whole, it brings nothing into view.
		split.Aliases = append(split.Aliases, piece.Links[0])
	case isSmallText(piece):
		split.Files[path], _ = f.ReadUnlessWithheld(path, maxPiece)
	case piece.Mode.IsDir() || piece.Mode.IsRegular():
		f.add(Dir{Place: piece, Name: split.Name, Shims: shims})
	}
}

func isSmallText(place fspath.Place) bool {
	if place.Mode&(fs.ModeType|0o111) != 0 {
		return false
	}
	info, err := os.Lstat(place.Path)
	return err == nil && info.Size() > 0 && info.Size() <= maxPiece
}
