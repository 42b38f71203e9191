package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const maxLinks = 40

// A Place is where a path leads.
type Place struct {
	Path   string // with links resolved, as far as they exist
	Exists bool
	Mode   fs.FileMode
	Links  []Link // those on the way
}

// A Link is a symbolic link. The directories above Path are not links.
type Link struct {
	Path   string `json:"path"`
	Target string `json:"target"`
	Rest   string `json:"-"` // what was left to resolve after it
}

// resolver follows links and says which. Most paths share their parents, so it keeps what it saw.
type resolver map[string]node

type node struct {
	mode   fs.FileMode
	target string
	err    error
}

func (r resolver) lstat(path string) node {
	n, seen := r[path]
	if !seen {
		var info fs.FileInfo
		if info, n.err = os.Lstat(path); n.err == nil {
			if n.mode = info.Mode(); n.mode&fs.ModeSymlink != 0 {
				n.target, n.err = os.Readlink(path)
			}
		}
		r[path] = n
	}
	return n
}

// resolve follows an absolute path. After an error the Place holds the rest of it unresolved.
func (r resolver) resolve(path string) (Place, error) {
	place := Place{Path: "/", Mode: fs.ModeDir}
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(place.Path, name)
		if next == place.Path {
			continue
		}
		n := r.lstat(next)
		if n.err == nil && len(place.Links) == maxLinks {
			n.err = &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		switch {
		case n.err != nil:
			return Place{Path: filepath.Join(next, rest), Links: place.Links}, n.err
		case n.target == "":
			place.Path, place.Mode = next, n.mode
		default:
			place.Links, rest = append(place.Links, Link{next, n.target, rest}), n.target+"/"+rest
			if filepath.IsAbs(n.target) {
				place.Path = "/"
			}
		}
	}
	place.Exists = true
	return place, nil
}

// place is resolve for a path that need not exist.
func (g *gatherer) place(path string) Place {
	place, _ := g.resolver.resolve(path)
	return place
}

// genuine resolves a path, and reports whether it exists and no sandbox chose where it leads.
func (g *gatherer) genuine(path string) (Place, bool) {
	place := g.place(path)
	return place, filepath.IsAbs(path) && place.Exists &&
		!slices.ContainsFunc(place.Links, func(l Link) bool { return g.history.mayHaveChanged(l.Path) })
}

// expand resolves ~ and takes a relative path from dir.
func (g *gatherer) expand(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(g.User.Home, path[1:])
	}
	return absolute(dir, path)
}

// located returns the path in a variable, or else fallback in the home.
func (g *gatherer) located(variable, fallback string) string {
	if path := g.Env[variable]; filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(g.User.Home, fallback)
}

// inHome is like a path in the home, but honours the XDG variables.
func (g *gatherer) inHome(path string) string {
	for _, base := range [][2]string{{"XDG_CONFIG_HOME", ".config"}, {"XDG_DATA_HOME", ".local/share"}, {"XDG_CACHE_HOME", ".cache"}} {
		if rest, ok := strings.CutPrefix(path, base[1]+"/"); ok {
			return filepath.Join(g.located(base[0], base[1]), rest)
		}
	}
	return absolute(g.User.Home, path)
}
