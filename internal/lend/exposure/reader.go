package exposure

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
)

// A Reader finds the user's paths, and knows which of them a sandbox could have chosen. It looks at
// each path once, so like its History it is for one goroutine, and a short time.
type Reader struct {
	History
	fspath.Resolver
	Env  map[string]string // the user's variables
	Home string            // as $HOME spells it
}

// NewReader returns a Reader for the user who has these variables.
func NewReader(history History, env map[string]string) Reader {
	return Reader{History: history, Resolver: fspath.Resolver{}, Env: env, Home: filepath.Clean(env["HOME"])}
}

// Place is Resolve for a path that need not exist.
func (r Reader) Place(path string) fspath.Place {
	place, _ := r.Resolve(path)
	return place
}

// Genuine resolves a path, and reports whether it exists and no sandbox chose where it leads.
func (r Reader) Genuine(path string) (fspath.Place, bool) {
	place := r.Place(path)
	chosen := func(l fspath.Link) bool { return r.MayHaveChanged(l.Path) }
	return place, filepath.IsAbs(path) && place.Exists && !slices.ContainsFunc(place.Links, chosen)
}

// Expand resolves ~ and takes a relative path from dir.
func (r Reader) Expand(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(r.Home, path[1:])
	}
	return fspath.From(dir, path)
}

// Located returns the path in a variable, or else fallback in the home.
func (r Reader) Located(variable, fallback string) string {
	if path := r.Env[variable]; filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Home, fallback)
}

// InHome is like a path in the home, but honours the XDG variables.
func (r Reader) InHome(path string) string {
	for _, base := range []struct{ variable, dir string }{
		{"XDG_CONFIG_HOME", ".config"}, {"XDG_DATA_HOME", ".local/share"}, {"XDG_CACHE_HOME", ".cache"},
	} {
		if rest, ok := strings.CutPrefix(path, base.dir+"/"); ok {
			return filepath.Join(r.Located(base.variable, base.dir), rest)
		}
	}
	return fspath.From(r.Home, path)
}
