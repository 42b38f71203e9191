package config

import (
	"fmt"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/store"
)

// A Choice is a setting that a flag or a variable gave a sandbox. It holds for the commands that join it too.
type Choice struct {
	Key, Name, Text string
	Fields          map[string][]string
	Origin          Origin
	Dir             string
}

// Choices returns those of the flags and the variables that l was loaded with.
func (l *Loaded) Choices() (choices []Choice) {
	cwd, _ := currentDir()
	for _, it := range l.above {
		if it.dir == "" {
			it.dir = cwd
		}
		choices = append(choices, Choice{it.key, it.name, it.text, it.fields, it.origin, it.dir})
	}
	if user := l.Files[0]; user.required && !isPipe(user.Path) {
		choices = append(choices, Choice{Key: keyConfig, Text: user.Path})
	}
	if l.Restricted() {
		choices = append(choices, Choice{Key: keyRestricted})
	}
	return choices
}

// Choices that are no settings.
const (
	keyConfig     = "--config"
	keyRestricted = "--no-project-config"
)

// Under returns the flags of a command that was sent to a running sandbox, with what was chosen for that
// sandbox beneath them and beneath the command's own variables. It leaves out the keys given.
func (f *Flags) Under(choices []Choice, less ...string) *Flags {
	var with Flags
	if f != nil {
		with = *f
	}
	for _, c := range choices {
		switch _, isSetting := described().find(c.Key); {
		case c.Key == keyConfig:
			with.config = c.Text
		case c.Key == keyRestricted:
			with.noProjectConfig = true
		case isSetting && !slices.Contains(less, c.Key):
			it := item{key: c.Key, name: c.Name, text: c.Text, fields: c.Fields, origin: c.Origin, dir: c.Dir}
			with.beneath = append(with.beneath, it)
		}
	}
	with.less = less
	return &with
}

// LoadToJoin is Load for a command that joins. A project's config that is broken counts as it did when the user
// last stood behind it, or a command inside could lock the user out.
func LoadToJoin(s Sources) (*Loaded, error) {
	l, broken := Load(s)
	if broken == nil {
		return l, nil
	}
	s.lastAccepted = true
	l, err := Load(s)
	if err != nil {
		return nil, broken
	}
	l.Broken = broken
	return l, nil
}

func (f *File) readLastAccepted(state store.Dir) error {
	a, err := f.readAccepted(state)
	if err != nil || len(a.Content) == 0 {
		return err
	}
	f.Exists, f.Approved = true, a.Approved
	return f.parse(a.Content)
}

// A Difference is a setting by which a running sandbox gives more than a command would get alone.
type Difference struct {
	Value
	Lacking bool // Value is the command's, and the sandbox lacks it; else it is the sandbox's alone
}

func (d Difference) String() string {
	if d.Lacking {
		return fmt.Sprintf("lacks %s: %s (%s)", d.Key, d.Text, d.Origin)
	}
	return fmt.Sprintf("has %s: %s (%s)", d.Key, d.Text, d.Origin)
}

// Reloadable reports whether the sandbox would lose the difference if it read its network rules again.
func (d Difference) Reloadable() bool {
	ofFile := d.Origin.Line != 0 && d.Origin.Profile == ""
	return ofFile && (d.Key == KeyAllow || d.Key == KeyDenyList)
}

// Exceeded returns the ways in which the values of a running sandbox are wider than l. It guarantees that a
// setting counts as wider unless it is known not to be.
func (l *Loaded) Exceeded(running []Value) (found []Difference) {
	// These say nothing of what a joined command can reach.
	const harmless = `name profile trace agent.name agent.note agent.define network.publish update.url install.writes
		install.min_release_age review.snapshot review.max_snapshot_size review.max_ignored_size review.home`
	settings, own := l.Settings, l.Values()
	j := judge{t: keys(&settings), now: &settings, below: settings, project: l.sources.Project, command: l.command}
	for _, k := range j.t {
		if slices.Contains(strings.Fields(harmless), k.name) {
			continue
		}
		mine, its := valuesOf(own, k.name), valuesOf(running, k.name)
		lacking, extra := notIn(mine, its), notIn(its, mine)
		switch {
		case k.shape == scalar:
			if len(extra) > 0 && j.effect(item{key: k.name, text: extra[0].Text}) == tightens {
				continue
			}
			if len(lacking) > 0 && (len(extra) == 0 || lacking[0].Origin.Layer != LayerDefault) {
				extra = nil
			} else {
				lacking = nil
			}
			lacking = slices.DeleteFunc(lacking, func(v Value) bool { return v.Origin.Layer == LayerDefault })
		case k.narrows.doc == always().doc:
			extra = nil
		case k.restricts && len(mine) == 0:
			continue
		case k.restricts:
		case k.name == keyShares:
			lacking = slices.DeleteFunc(lacking, func(v Value) bool { return !l.makesReadOnly(v) })
			extra = slices.DeleteFunc(extra, l.makesReadOnly)
		case k.name == keyPresets:
			extra, lacking = slices.DeleteFunc(extra, func(v Value) bool { return v.Text == emptyList }), nil
		case k.name == keySecrets: // without it, a variable could pass as it is
			lacking = slices.DeleteFunc(lacking, func(Value) bool { return len(settings.Env.Allow) == 0 })
		default:
			lacking = nil
		}
		for _, v := range lacking {
			found = append(found, Difference{v, true})
		}
		for _, v := range extra {
			found = append(found, Difference{v, false})
		}
	}
	return found
}

func (l *Loaded) makesReadOnly(share Value) bool {
	path, readOnly := strings.CutSuffix(share.Text, " (ro)")
	return readOnly && (fspath.Within(path, l.sources.Project) ||
		slices.ContainsFunc(l.applied, func(v Value) bool {
			writable := v.Key == "filesystem.allow_write" || (v.Key == keyShares && strings.HasSuffix(v.Text, " (rw)"))
			return writable && fspath.Within(path, strings.TrimSuffix(v.Text, " (rw)"))
		}))
}

func valuesOf(values []Value, key string) (some []Value) {
	for _, v := range values {
		if v.Key == key {
			some = append(some, v)
		}
	}
	return some
}

func notIn(values, others []Value) []Value {
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		return slices.ContainsFunc(others, func(other Value) bool { return other.Text == v.Text })
	})
}
