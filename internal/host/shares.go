package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/text"
)

// A Share is a path that the user asked to have in view.
type Share struct {
	Place
	Writable bool
}

func (g *gatherer) shares() error {
	files := g.settings.Filesystem
	shares := slices.Clone(files.Shares)
	if g.settings.Workspace != "" {
		shares = append(shares, config.Share{Path: g.settings.Workspace, Writable: true})
	}
	// Links are judged against every writable root, so those are found first.
	g.Writable = []string{g.Project.Path}
	for _, share := range shares {
		if place := g.read.Place(share.Path); share.Writable && place.Mode.IsDir() {
			g.Writable = append(g.Writable, place.Path)
		}
	}
	errs := []error{g.namedHome()}
	for _, share := range shares {
		errs = append(errs, g.share(share))
	}
	for _, path := range files.Sockets {
		errs = append(errs, g.special(&g.Sockets, path, fs.ModeSocket, "a socket"))
	}
	for _, path := range files.Devices {
		errs = append(errs, g.special(&g.Devices, path, fs.ModeDevice, "a device"))
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *gatherer) share(share config.Share) error {
	if _, err := g.read.Resolve(share.Path); share.Optional && errors.Is(err, fs.ErrNotExist) {
		g.Once("share "+share.Path, "the optional share "+share.Path+" is left out while it does not exist", "")
		return nil
	}
	place, err := g.granted(share.Path)
	switch {
	case err != nil:
		return err
	case place.Mode&fs.ModeSocket != 0:
		return hint.With(fmt.Errorf("cannot share %s: it is a socket", place.Path), "use --socket %s",
			text.Quote(place.Path))
	case place.Mode&fs.ModeDevice != 0:
		return hint.With(fmt.Errorf("cannot share %s: it is a device", place.Path), "use --device %s",
			text.Quote(place.Path))
	}
	writableAnyway := !g.settings.Filesystem.ReadOnly && fspath.WithinAny(place.Path, g.Writable)
	if share.Writable && place.Mode.IsRegular() && !writableAnyway {
		return singleFile(place.Path, g.User.RealHome.Path)
	}
	g.Shares = append(g.Shares, Share{place, share.Writable})
	return nil
}

// singleFile refuses a mount that would fail when the command saves the file by rename, and lose
// the command's writes when the host does.
func singleFile(path, home string) error {
	err := fmt.Errorf("cannot make the single file %s writable: saving it by rename would fail", path)
	if dir := filepath.Dir(path); dir != home && dir != "/" {
		return hint.With(err, "share its directory: --rw %s", text.Quote(dir))
	}
	file, dir := text.Quote(path), text.Quote(path+".d")
	return hint.With(err, "give it a directory: mkdir %s && mv %s %s && ln -s %s %s, then use --rw %s --ro %s",
		dir, file, dir, text.Quote(filepath.Join(path+".d", filepath.Base(path))), file, dir, file)
}

func (g *gatherer) special(list *[]Place, path string, kind fs.FileMode, what string) error {
	place, err := g.granted(path)
	if err == nil && place.Mode&kind == 0 && !place.Mode.IsDir() {
		err = hint.With(fmt.Errorf("%s is not %s", path, what), "to show a file, use --ro %s", text.Quote(path))
	}
	*list = append(*list, place)
	return err
}

func (g *gatherer) namedHome() error {
	path := g.settings.Filesystem.Home
	if !filepath.IsAbs(path) {
		return nil
	}
	place, err := g.granted(path)
	if err != nil {
		return err
	}
	switch {
	case !place.Mode.IsDir():
		return fmt.Errorf("the home %s is not a directory", path)
	case fspath.Within(g.User.RealHome.Path, place.Path), fspath.Within(g.Project.Path, place.Path):
		return hint.With(fmt.Errorf("%s cannot be the sandbox's home: it holds your home or the project", path),
			"name a directory of its own, or use --home tmp")
	}
	g.Home, g.Writable = place, append(g.Writable, place.Path)
	return nil
}

// granted resolves a path that the user named. A sandbox may have put a link in its place.
func (g *gatherer) granted(path string) (Place, error) {
	place, err := g.read.Resolve(path)
	if errors.Is(err, fs.ErrNotExist) {
		return place, hint.With(fmt.Errorf("cannot share %s: it does not exist", path),
			"check the name, or make it: mkdir -p %s", text.Quote(path))
	}
	if err != nil {
		return place, fmt.Errorf("cannot share %s: %w", path, err)
	}
	for _, link := range place.Links {
		leavesItsRoot := fspath.WithinAny(link.Path, g.Writable) && !sameRoot(g.Writable, link.Path, place.Path)
		if leavesItsRoot || g.read.MayHaveChanged(link.Path) {
			return place, hint.With(
				fmt.Errorf("cannot share %s: it goes through the link %s, which a sandbox can change", path, link.Path),
				"if you mean where it leads now, name that: %s",
				text.Quote(place.Path),
			)
		}
	}
	if slices.Contains([]string{"/", "/dev", "/run"}, place.Path) ||
		fspath.WithinAny(place.Path, []string{"/proc", "/run/asb"}) {
		return place, hint.With(fmt.Errorf("cannot share %s: the sandbox has its own", place.Path),
			"share the parts of it that the command needs")
	}
	if secret, ok := g.SecretAt(place.Path); ok && secret.Own {
		return place, fmt.Errorf("cannot share %s: it is part of %s", path, secret.What)
	}
	return place, nil
}

func sameRoot(writable []string, a, b string) bool {
	return slices.ContainsFunc(writable,
		func(root string) bool { return fspath.Within(a, root) && fspath.Within(b, root) })
}
