package plan

import (
	"path/filepath"
	"slices"

	"asb/internal/fspath"
)

// Apart makes Source the home of an install, or of a fetched package. It holds only the carried
// files and the caches, and shows no more of the other commands' home than Shared.
type Apart struct {
	Common string   `json:"common"` // that other home, to which the Layer belongs
	Shared []Point  `json:"shared"` // mounted from there
	Caches []string `json:"caches"` // all that one such command leaves to the next
	Of     string   `json:"-"`      // the fetched package, as a notice names it
}

// Split returns the homes that have to be made ready: the one that all commands have in common, and the
// command's own, whose Source is empty if it has none. What lies in a shared place is in the first.
func (h Home) Split() (common, own Home) {
	if h.Apart.Common == "" {
		return h, Home{}
	}
	shared := func(path string) bool {
		return slices.ContainsFunc(h.Apart.Shared, func(p Point) bool { return fspath.Within(path, p.Path) })
	}
	common = Home{Source: h.Apart.Common, Lock: h.Lock, Layer: h.Layer, Points: slices.Clone(h.Apart.Shared)}
	own = Home{Source: h.Source, Apart: h.Apart, Versions: h.Versions}
	for _, p := range h.Points {
		if shared(filepath.Dir(p.Path)) {
			common.Points = append(common.Points, p)
		} else {
			own.Points = append(own.Points, p)
		}
	}
	for _, c := range h.Carried {
		if shared(c.Path) {
			common.Carried = append(common.Carried, c)
		} else {
			own.Carried = append(own.Carried, c)
		}
	}
	common.Versions = slices.DeleteFunc(slices.Clone(h.Versions), func(pattern string) bool { return !shared(pattern) })
	return common, own
}
