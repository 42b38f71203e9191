package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/tool"
)

// Loaded is the merged layers. What waits for approval is in Files, and not in Settings or Values.
type Loaded struct {
	Settings Settings
	Files    []*File // the user's, the project's, and the local layer if there is one
	Notices  []hint.Notice

	NearMisses  []hint.Notice // the profiles that would give the command more if it were spelt otherwise
	Broken      error         // why LoadToJoin took an earlier config of the project's
	Inseparable error         // a restriction that is not in force, and without which no sandbox may start

	sources Sources
	policy  *File
	unowned string  // a policy that is not root's
	outer   []*File // of the projects in which this one was made
	above   []item  // from variables and flags
	applied []Value

	command      tool.Command
	profile      string
	alsoProfiles []string // those that only restrict the command
}

// Load reads every layer. It asks nothing and writes nothing.
func Load(s Sources) (*Loaded, error) {
	l, err := open(s, "", LayerUser, LayerProject, LayerLocal)
	if err != nil {
		return nil, err
	}
	for _, f := range l.Files {
		if err := f.checkExists(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Merge computes Settings again from what was read, as is needed after an approval.
func (l *Loaded) Merge() error {
	l.Settings, l.applied = Settings{}, nil
	t := keys(&l.Settings)
	asked := cmp.Or(l.sources.profile, l.sources.Flags.profile())
	if err := l.chooseProfile(asked); err != nil {
		return err
	}
	if err := l.apply(t, t.defaults(l.sources.LongLived)...); err != nil {
		return err
	}
	for _, f := range l.Files {
		if err := l.applyHeld(t, f); err != nil {
			return err
		}
		if err := l.applyFile(t, f); err != nil {
			return err
		}
	}
	variables, err := t.variables()
	if err != nil {
		return err
	}
	l.above = l.sources.Flags.around(variables)
	if err := l.tighten(t, l.above); err != nil {
		return err
	}
	if err := l.apply(t, l.above...); err != nil {
		return err
	}
	if err := l.applyPolicy(t); err != nil {
		return err
	}
	l.Settings.Profile = l.profile
	l.Settings.tidy()
	l.Settings.Files = l.paths()
	return nil
}

func (l *Loaded) apply(t table, items ...item) error {
	for _, it := range items {
		value, err := t.set(it)
		if err != nil {
			return err
		}
		l.applied = append(l.applied, value)
	}
	return nil
}

// Values returns the values in force with their origins, in the order of the manual.
func (l *Loaded) Values() []Value { return described().effective(l.applied) }

// effective drops the values that a later one overrides, and sorts the rest by key.
func (t table) effective(values []Value) (kept []Value) {
	for _, k := range t {
		var own []Value
		for _, v := range values {
			if v.Key != k.name {
				continue
			}
			wasEmptied := len(own) == 1 && own[0].Text == emptyList
			startsAnew := k.shape == replaced && (v.Text == emptyList || wasEmptied)
			if k.shape == scalar || startsAnew {
				own = nil
			}
			own = append(own, v)
		}
		kept = append(kept, lastOfEach(own, k.identity)...)
	}
	return kept
}

// identity returns what two values of the key share if the later one overrides the earlier.
func (k key) identity(v Value) string {
	if k.shape == mapping {
		name, _, _ := strings.Cut(v.Text, "=")
		return name
	}
	return v.Text + "\x00" + v.Origin.String()
}

// tidy settles the lists in which two entries can be about the same thing.
func (s *Settings) tidy() {
	s.Filesystem.Shares = lastOfEach(s.Filesystem.Shares, func(s Share) string { return s.Path })
	s.Network.Publish = lastOfEach(s.Network.Publish, func(p plan.Port) uint16 { return p.Host })
	slices.Sort(s.Network.HostPorts)
	s.Network.HostPorts = slices.Compact(s.Network.HostPorts)
	sofar := map[string]Secret{}
	for i, secret := range s.Secrets {
		earlier := sofar[secret.Env]
		if earlier.Command != nil && secret.Command == nil {
			secret.Command = earlier.Command
		}
		secret.Hosts = append(earlier.Hosts, secret.Hosts...)
		s.Secrets[i], sofar[secret.Env] = secret, secret
	}
	s.Secrets = lastOfEach(s.Secrets, func(s Secret) string { return s.Env })
}

func lastOfEach[T any, K comparable](values []T, identity func(T) K) (kept []T) {
	last := make(map[K]int, len(values))
	for i, v := range values {
		last[identity(v)] = i
	}
	for i, v := range values {
		if last[identity(v)] == i {
			kept = append(kept, v)
		}
	}
	return kept
}

// open reads the files of the layers, and merges them with the rest. A local layer that does not
// exist is left out, unless it is the one to be edited.
func open(s Sources, edited Layer, layers ...Layer) (*Loaded, error) {
	l := &Loaded{sources: s}
	for _, layer := range layers {
		if layer != LayerUser && s.Project == "" {
			break
		}
		f, err := s.locate(layer)
		if err != nil {
			return nil, err
		}
		if layer != LayerUser && f.Path == l.Files[0].Path {
			continue
		}
		read := f.read
		if layer == LayerProject && s.lastAccepted {
			read = f.readLastAccepted
		}
		if err := read(s.State); err != nil {
			return nil, err
		}
		if layer != LayerLocal || f.Exists || edited == layer {
			l.Files = append(l.Files, f)
		}
	}
	if err := l.readOuter(); err != nil && edited == "" {
		return nil, err
	}
	if err := l.readPolicy(PolicyFile, 0); err != nil {
		return nil, err
	}
	return l, l.Merge()
}

// File returns the file of a layer, or the user's if that stands for it.
func (l *Loaded) File(layer Layer) *File {
	return l.Files[max(0, slices.IndexFunc(l.Files, func(f *File) bool { return f.Layer == layer }))]
}

// Policy returns the organisation's policy, or nil.
func (l *Loaded) Policy() *File { return l.policy }

// applyFile checks even the values that it holds back, and those of other profiles: a broken config
// stops the run.
func (l *Loaded) applyFile(t table, f *File) error {
	var admitted []item
	scratch, widening := keys(new(Settings)), map[string][]Value{}
	for _, it := range f.items {
		if !f.Exposed && it.origin.Profile == "" { // applying it checks it
			admitted = append(admitted, it)
			continue
		}
		value, err := scratch.set(it)
		if err != nil {
			return err
		}
		widens := f.Exposed && !t.narrows(it)
		if !widens || l.obeys(f) {
			admitted = append(admitted, it)
		}
		if widens {
			widening[it.origin.Profile] = append(widening[it.origin.Profile], value)
		}
	}
	f.Widening = nil
	for _, profile := range slices.Sorted(maps.Keys(widening)) {
		f.Widening = append(f.Widening, t.effective(widening[profile])...)
	}
	return l.apply(t, l.inForce(admitted)...)
}

// paths includes the default config when another is in use: a later run will read it.
func (l *Loaded) paths() (paths []string) {
	for _, f := range l.Files {
		paths = append(paths, f.Path, f.target)
	}
	if path, err := DefaultUserFile(); err == nil && l.Files[0].required {
		paths = append(paths, path, fspath.Find(path).Path)
	}
	return slices.Compact(slices.DeleteFunc(paths, isPipe))
}
