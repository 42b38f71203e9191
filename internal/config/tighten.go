package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/tool"
)

// Some entries count only as far as they take away: those of a file that is not approved, of a profile
// that the command may fit, and of the project in which this one was made.

const (
	keyPresets = "network.presets"
	keyShares  = "filesystem.shares"
)

// An effect is what one entry would do to the settings so far.
type effect int

const (
	widens   effect = iota // or does nothing that the sandbox's reach depends on
	tightens               // or leaves all as it is
	mixed
)

// Restrict leaves only the tightening part of the project's config in force.
func (l *Loaded) Restrict() error {
	l.sources.restricted = true
	return l.Merge()
}

// Restricted reports whether only the tightening part of the project's config is wanted.
func (l *Loaded) Restricted() bool {
	return l.sources.restricted || (l.sources.Flags != nil && l.sources.Flags.noProjectConfig)
}

// obeys reports whether a file may widen the sandbox.
func (l *Loaded) obeys(f *File) bool {
	declined := f.Layer == LayerProject && l.Restricted()
	return !f.outer && !declined && (!f.Exposed || f.Approved)
}

// tighten applies what narrows among the entries that the files have not applied in full. It guarantees that
// the settings come out no wider than they were, and sets l.Inseparable if a restriction is left out.
func (l *Loaded) tighten(t table, above []item) error {
	l.Inseparable = nil
	decided := map[string]bool{} // by the user, for this project or this command
	for _, v := range l.applied {
		decided[v.Key] = v.Origin.Layer == LayerLocal
	}
	for _, it := range above {
		decided[it.key] = true
	}
	for _, f := range l.everyFile() {
		j := judge{t: t, now: &l.Settings, below: l.Settings, project: l.sources.Project, command: l.command}
		for _, it := range l.leftOut(t, f) {
			single := t[t.index(it.key)].shape != list
			if own := f.Layer == LayerLocal && !f.outer; single && decided[it.key] && !own {
				continue
			}
			switch j.effect(it) {
			case tightens:
				if err := l.apply(t, it); err != nil {
					return err
				}
			case mixed:
				l.Inseparable = inseparable(it)
			}
		}
	}
	return nil
}

// everyFile returns the files, each after what the user last stood behind in it.
func (l *Loaded) everyFile() (files []*File) {
	for _, f := range slices.Concat(l.Files, l.outer) {
		if f.before != nil {
			files = append(files, f.before)
		}
		files = append(files, f)
	}
	return files
}

// leftOut returns the entries of f that concern the command, and have not been applied.
func (l *Loaded) leftOut(t table, f *File) (items []item) {
	for _, it := range f.items {
		inForce := it.origin.Profile == "" || it.origin.Profile == l.profile
		applied := inForce && !f.outer && (l.obeys(f) || t[t.index(it.key)].narrows.doc == always().doc)
		concerns := inForce || slices.Contains(l.alsoProfiles, it.origin.Profile)
		if it.key == keyCommands || applied || !concerns {
			continue
		}
		items = append(items, it)
		if f.outer && it.key == KeyDenyRead && startsAtTheProject(it.text) {
			it.text = "./" + it.text
			items = append(items, it)
		}
	}
	return items
}

func startsAtTheProject(pattern string) bool {
	first, rest, _ := strings.Cut(pattern, "/")
	return rest != "" && !slices.Contains([]string{"", "~", ".", ".."}, first)
}

func inseparable(it item) error {
	value, _ := keys(new(Settings)).set(it)
	err := fmt.Errorf("%s: %s restricts the sandbox, and cannot be applied without also widening it",
		it.origin, value.Setting())
	if it.origin.Source == ProjectFile {
		err = hint.With(err, "to read and approve the file: asb trust")
	}
	return hint.With(err, "choose for yourself with a flag, or in your settings for this project: asb init --local")
}

// A judge tells the effect of the entries of one file, in their order.
type judge struct {
	t       table
	now     *Settings // to which t is bound
	below   Settings  // before the file
	project string
	command tool.Command
}

func (j judge) effect(it item) effect {
	k := j.t[j.t.index(it.key)]
	var with Settings
	value, err := keys(&with).set(it)
	switch {
	case err != nil: // applying it says why
		return tightens
	case it.key == keyPresets: // the list is emptied first
		return tightensIf(it.clear || slices.Contains(j.below.Network.Presets, value.Text))
	case j.t.narrows(it), k.strictest != "" && value.Text == k.strictest:
		return tightens
	}
	switch it.key {
	case "network.default_policy":
		return lowerIn(with.Network.DefaultPolicy, j.now.Network.DefaultPolicy, PolicyDeny, PolicyAsk, PolicyAllow)
	case "network.uploads":
		return j.uploads(with.Network.Uploads)
	case "network.http":
		return j.http(with.Network.HTTP[0].Host)
	case "review.snapshot":
		return tightensIf(j.now.Review.Snapshot == SnapshotNever || j.now.Review.Snapshot == with.Review.Snapshot)
	case "filesystem.home":
		return tightensIf(with.Filesystem.Home == HomeTmp)
	case "image.read_only":
		return tightensIf(with.Image.ReadOnly)
	case keyShares:
		return j.share(with.Filesystem.Shares[0])
	case KeyAllowedCommands: // an empty list admits all
		return tightensIf(len(j.below.Shell.AllowedCommands) == 0)
	case "ssh.keys":
		return tightensIf(len(j.below.SSH.Keys) == 0)
	case keySecrets: // it keeps a variable's value outside, and sends it to the hosts
		unfiltered := j.now.Env.Filter != nil && !*j.now.Env.Filter
		if unfiltered || rule.MatchesName(j.now.Env.Allow, with.Secrets[0].Env) {
			return mixed
		}
	}
	return widens
}

// mayTighten reports whether some settings are narrower with the entry than without it.
func (t table) mayTighten(it item) bool {
	widest := Settings{
		Network: Network{DefaultPolicy: PolicyAllow, Uploads: UploadsAllow}, Review: Review{Snapshot: SnapshotNever},
	}
	j := judge{t: keys(&widest), now: &widest, project: it.dir}
	isWidest := it.text == string(PolicyAllow) || it.text == string(SnapshotNever)
	return t[t.index(it.key)].restricts || it.key == keyPresets || (!isWidest && j.effect(it) != widens)
}

func tightensIf(so bool) effect {
	if so {
		return tightens
	}
	return widens
}

func lowerIn[T comparable](wanted, now T, order ...T) effect {
	return tightensIf(slices.Index(order, wanted) <= slices.Index(order, now))
}

func (j judge) uploads(wanted Uploads) effect {
	wanted, now := wanted.under(j.command), j.now.Network.Uploads.under(j.command)
	between := []Uploads{UploadsOwn, UploadsAsk} // each refuses something that the other admits
	if wanted != now && slices.Contains(between, wanted) && slices.Contains(between, now) {
		return mixed
	}
	return lowerIn(wanted, now, UploadsDeny, UploadsOwn, UploadsAsk, UploadsAllow)
}

// under returns what the setting means for a command.
func (u Uploads) under(c tool.Command) Uploads {
	switch {
	case u != UploadsAuto:
		return u
	case c.Installs():
		return UploadsDeny
	case c.Kind == tool.Send || c.Login:
		return UploadsAllow
	}
	return UploadsAsk
}

// http judges a rule, which limits a host that has none, and admits more requests to one that has.
func (j judge) http(host rule.Host) effect {
	result := tightens
	for _, earlier := range j.below.Network.HTTP {
		anyPort, earlierAnyPort := host, earlier.Host
		anyPort.Port, earlierAnyPort.Port = 0, 0
		switch {
		case earlier.Host.Covers(host):
			return widens
		case anyPort.Covers(earlierAnyPort), earlierAnyPort.Covers(anyPort):
			result = mixed
		}
	}
	return result
}

// share judges a share, which takes away if it makes read-only what could be written.
func (j judge) share(s Share) effect {
	if s.Writable {
		return widens
	}
	place := fspath.Find(s.Path).Path
	inProject := fspath.Within(place, j.project)
	if inProject && place == s.Path {
		return tightens
	}
	result := widens
	for _, earlier := range lastOfEach(j.now.Filesystem.Shares, func(s Share) string { return s.Path }) {
		switch {
		case earlier.Writable && filepath.Clean(earlier.Path) == s.Path:
			return tightens
		case earlier.Writable && fspath.Within(s.Path, earlier.Path): // naming a hidden file there would show it
			result = mixed
		}
	}
	if inProject {
		return mixed
	}
	return result
}

// readOuter reads the settings of the projects in which this one was made.
func (l *Loaded) readOuter() error {
	for _, dir := range l.sources.Outer {
		s := Sources{State: l.sources.State, Project: dir}
		for _, layer := range []Layer{LayerProject, LayerLocal} {
			f, err := s.locate(layer)
			if err != nil {
				return err
			}
			f.outer = true
			if err := f.read(s.State); err != nil {
				return err
			}
			l.outer = append(l.outer, f)
		}
	}
	return nil
}
