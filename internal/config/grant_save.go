package config

import (
	"fmt"
	"slices"
	"strings"
)

// SaveGrants keeps clean grants in the user's own layer for the project: all of them, or none.
func SaveGrants(s Sources, grants Grants, dryRun bool) (Edited, error) {
	if err := (Edit{Key: KeyAllow, Values: grants.Values(GrantAllow)}).refuseLocalhost(); err != nil {
		return Edited{}, err
	}
	return Edit{Layer: LayerLocal, DryRun: dryRun, grants: grants}.Apply(s)
}

// addGrants edits f in memory.
func (e Edit) addGrants(f *File) (Edited, error) {
	result := Edited{File: f, Changed: []string{}, Unchanged: []string{}}
	for _, g := range e.grants {
		it, entry, err := g.entry(f.dir)
		if err != nil {
			return result, err
		}
		if f.decides(it) {
			result.Unchanged = append(result.Unchanged, Grants{g}.String())
			continue
		}
		content := addYAML(f.Content, it.key, []string{entry})
		if err := f.rewrite(content, append(slices.Clone(f.items), it)); err != nil {
			return result, err
		}
		result.Changed = append(result.Changed, Grants{g}.String())
	}
	return result, nil
}

// entry returns a grant as a file holds it. A share is optional, so that no later command fails for its absence.
func (g Grant) entry(dir string) (it item, yaml string, err error) {
	if g.Flag != GrantRead && g.Flag != GrantWrite {
		it, err = g.item(dir)
		return it, quote(g.Value), err
	}
	fields := map[string][]string{"path": {g.Value}, "mode": {g.Flag}, "optional": {"true"}}
	yaml = fmt.Sprintf("{path: %s, mode: %s, optional: true}", quote(g.Value), g.Flag)
	return item{key: keyShares, fields: fields, dir: dir}, yaml, nil
}

// decides reports whether f has the entry already. For one path, the last share counts.
func (f *File) decides(it item) (has bool) {
	wanted, _ := keys(new(Settings)).set(it)
	for _, v := range f.values() {
		samePath := it.key == keyShares && strings.HasPrefix(v.Text, it.field("path").text+" (")
		if v.Key == it.key && v.Origin.Profile == "" && (samePath || v.Text == wanted.Text) {
			has = v.Text == wanted.Text
		}
	}
	return has
}
