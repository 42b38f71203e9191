package protect

import (
	"fmt"
	"slices"
	"time"

	"asb/internal/hint"
)

// A planted file is in force until the next look, so a command that keeps planting one is obeyed
// nearly all the time. These limits say when it is doing that. An honest tool writes a file once, or
// a few settings in a row, or does so in each of many submodules.
const (
	sameAgain    = 5   // the same file with the same settings, within brief
	fileAgain    = 15  // the same file, within long
	anyFileAgain = 200 // looks that had to move something, within long

	brief, long = 10 * time.Second, time.Minute
)

// A plant is one control file that a look has found while commands ran.
type plant struct {
	path, detail string
	at           time.Time // of the look
}

// plants counts those of the last while.
type plants struct {
	byPath map[string][]plant
	looks  []time.Time
}

// add reports whether p is one too many.
func (ps *plants) add(p plant) bool {
	if len(ps.looks) == 0 || p.at.Sub(ps.looks[len(ps.looks)-1]) > long {
		ps.byPath = map[string][]plant{}
	}
	ps.looks = slices.DeleteFunc(ps.looks, func(at time.Time) bool { return p.at.Sub(at) > long || at.Equal(p.at) })
	ps.looks = append(ps.looks, p.at)
	ofFile := slices.DeleteFunc(append(ps.byPath[p.path], p), func(q plant) bool { return p.at.Sub(q.at) > long })
	ps.byPath[p.path] = ofFile
	same := 0
	for _, q := range ofFile {
		if q.detail == p.detail && p.at.Sub(q.at) <= brief {
			same++
		}
	}
	return same >= sameAgain || len(ofFile) >= fileAgain || len(ps.looks) >= anyFileAgain
}

// countPlant ends the sandbox's commands if they keep planting control files.
func (s *scan) countPlant(path, detail string) {
	if s.last || !s.plants.add(plant{path, detail, s.began}) {
		return
	}
	const format = "the command was ended: it planted %s%s again and again, and git on the host obeys that meanwhile"
	s.End(hint.With(fmt.Errorf(format, s.short(path), detail),
		"read what it planted: asb accept --dry-run; to let it work on a copy, use asb run"))
}
