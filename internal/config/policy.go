package config

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
)

// PolicyFile is an organisation's policy. It comes after every other layer, and can only take away.
const PolicyFile = "/etc/asb/policy.yaml"

// readPolicy sets l.policy if the file at path exists and belongs to owner.
func (l *Loaded) readPolicy(path string, owner uint32) error {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return hint.With(fmt.Errorf("read the policy %s: %w", path, err),
			"ask whoever manages this machine to make it readable")
	case st.Uid != owner:
		l.unowned = path
		return nil
	}
	l.policy = &File{Path: path, target: path, Layer: LayerPolicy}
	return l.policy.readPresent(l.sources.State)
}

// applyPolicy guarantees that each value of the policy holds, or a stricter one.
func (l *Loaded) applyPolicy(t table) error {
	l.Notices = nil
	if l.unowned != "" {
		l.Notices = append(l.Notices, hint.Notice{Text: l.unowned + " is ignored: root does not own it", Warning: true})
	}
	if l.policy == nil {
		return nil
	}
	scratch, before := keys(new(Settings)), l.Values()
	for _, it := range l.policy.items {
		value, err := scratch.set(it)
		if err != nil {
			return err
		}
		k := t[t.index(it.key)]
		isBound := k.narrows.doc == lowerCap || k.narrows.doc == longerAge
		switch {
		case it.origin.Profile != "":
			return it.origin.errorf("a policy cannot have profiles")
		case isBound && value.Text != noLimit && !t.narrows(it):
			// A stricter one stays, and is now one that has to be enforced.
			it.text = before[slices.IndexFunc(before, func(v Value) bool { return v.Key == it.key })].Text
			value.Text = it.text
		case !t.narrows(it) && value.Text != k.strictest:
			return hint.With(it.origin.errorf("a policy can only take away, and %s does not", value.Setting()),
				"the manual's page on settings lists what it can hold")
		}
		if err := l.apply(t, it); err != nil {
			return err
		}
		for _, asked := range before {
			if asked.Key == value.Key && k.shape == scalar && asked.Text != value.Text &&
				asked.Origin.Layer != LayerDefault {
				l.Notices = append(
					l.Notices,
					hint.Notice{
						Text: fmt.Sprintf("%s is overruled: %s sets %s", asked.Origin, value.Origin,
							value.Setting()),
						Warning: true,
					},
				)
			}
		}
	}
	return nil
}
