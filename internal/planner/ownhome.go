package planner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// setApart gives a command a home of its own beside the common one. The installs of one toolchain
// have the same, and so the same caches. A fetched package shares its cache, from which it runs, with no other.
func setApart(common plan.Home, c tool.Command) plan.Home {
	name, of := "installs-"+c.Toolchain, ""
	if c.Kind == tool.FetchAndRun {
		name, of = store.Key(c.Toolchain+" "+c.Fetched), c.Program
	}
	home := common
	home.Source = filepath.Join(common.Source+"-apart", name)
	home.Apart = plan.Apart{Common: common.Source, Caches: homeCaches(), Of: of}
	return home
}

// A sharer mounts parts of the common home in a command's own.
type sharer struct {
	frame frame
	view  *view
	env   *environment
	apart plan.Apart
}

// share guarantees that a command with a home of its own writes the common one only in its stores, and
// sees no more of it than those and the programs. It comes after all else that mounts in the home.
func share(f frame, v *view, env *environment, home plan.Home, with tool.Sharing, pnpmStores []string) plan.Apart {
	s := sharer{frame: f, view: v, env: env, apart: home.Apart}
	if s.apart.Common == "" {
		return s.apart
	}
	stores := with.Stores
	if slices.Contains(stores, known.PnpmStore) {
		stores = slices.Concat(stores, pnpmStores)
	}
	s.apart.Caches = slices.Compact(slices.Sorted(slices.Values(append(s.inHome(pnpmStores), s.apart.Caches...))))
	for _, place := range s.inHome(stores) {
		s.mount(place, true)
	}
	programs := with.Programs
	if home.Layer.Base != "" { // they may be in the layer alone
		programs = append(slices.Clone(programs), known.Prefix)
	}
	for _, place := range s.inHome(programs) {
		if !slices.ContainsFunc(s.apart.Caches, func(cache string) bool { return fspath.Within(cache, place) }) {
			s.mount(place, false)
		}
	}
	slices.SortFunc(s.apart.Shared, func(x, y plan.Point) int { return strings.Compare(x.Path, y.Path) })
	return s.apart
}

// inHome returns those of the places that lie in the private home, relative to it and the outermost first.
func (s *sharer) inHome(places []string) (paths []string) {
	for _, place := range places {
		variable, _, _ := strings.Cut(strings.TrimPrefix(place, "$"), "/")
		value, _ := s.env.get(variable)
		switch {
		case place == known.PnpmStore, strings.HasPrefix(place, "Library/") && !s.frame.onDarwin():
			continue
		case strings.HasPrefix(place, "$") && !filepath.IsAbs(value):
			continue
		case strings.HasPrefix(place, "$"):
			first, _, _ := strings.Cut(value, string(os.PathListSeparator))
			place = first + strings.TrimPrefix(place, "$"+variable)
		}
		place = fspath.From(s.view.home, strings.TrimPrefix(place, "~/"))
		if rest, spelt := strings.CutPrefix(place, s.frame.homeVariable+"/"); spelt {
			place = s.view.inHome(rest)
		}
		if path, private := s.view.private(s.view.resolved(place)); private {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// mount leaves alone what the host's own covers. A store in another store only has to exist.
func (s *sharer) mount(place string, writable bool) {
	path := s.view.inHome(place)
	file := slices.Contains([]string{".json", ".toml", ".txt"}, filepath.Ext(place))
	if above, _ := s.view.covering(path); above.Path != s.view.home {
		if writable && above.Private {
			s.apart.Shared = append(s.apart.Shared, plan.Point{Path: place, File: file})
		}
		return
	}
	m := plan.Mount{
		Kind: plan.Bind, Source: filepath.Join(s.apart.Common, place), Path: path, File: file, Private: true,
		Writable: true, Reason: "the private home of the project's other commands",
	}
	if !writable {
		m.Writable, m.Layered, m.Reason = false, !s.frame.onDarwin(), m.Reason+"; changes do not last"
	}
	s.view.mount(m)
	s.apart.Shared = append(s.apart.Shared, plan.Point{Path: place, File: file})
}
