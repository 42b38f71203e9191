package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/rule"
)

// An Edit adds values to one list of one file, or removes them.
type Edit struct {
	Layer  Layer // LayerUser, LayerProject or LayerLocal
	Key    string
	Values []string
	Remove bool
	DryRun bool

	grants Grants // in place of Key and Values
}

// Edited is the outcome of an Edit.
type Edited struct {
	File      *File         `json:"file"`
	Key       string        `json:"key"`
	Changed   []string      `json:"changed"`
	Unchanged []string      `json:"unchanged"` // already there, or not there to remove
	Notices   []hint.Notice `json:"notices,omitempty"`
	Loaded    *Loaded       `json:"-"` // the settings after the edit
}

// Apply makes the edit whole or not at all, and leaves the rest of the file as it was written.
// A file that waited for no approval before waits for none after.
func (e Edit) Apply(s Sources) (Edited, error) {
	if err := e.refuseLocalhost(); err != nil {
		return Edited{}, err
	}
	lock, err := s.lock()
	if err != nil {
		return Edited{}, err
	}
	defer lock.Close()
	s.LongLived = true // its caps are the lowest, so it holds back the most
	s.profile = NoProfile
	l, err := open(s, e.Layer, LayerUser, LayerProject, LayerLocal)
	broken := err
	if err != nil && e.Layer != LayerProject { // or a sandbox could hold off asb deny by breaking .asb.yaml
		l, err = open(s, e.Layer, slices.Compact([]Layer{LayerUser, e.Layer})...)
	}
	if err != nil {
		return Edited{}, err
	}
	f := l.File(e.Layer)
	before := *f
	result, err := e.change(f)
	result.Loaded = l
	if err == nil && len(result.Changed) > 0 {
		f.Exists, f.Approved = true, f.Exposed && !before.Pending()
		err = l.saveEdit(f, &before, e.DryRun)
	}
	result.Notices = e.advice(result)
	if broken != nil {
		result.Notices = append(result.Notices, hint.Notice{Text: broken.Error(), Warning: true})
	}
	return result, err
}

// refuseLocalhost keeps out a rule that would change nothing: inside, localhost is the sandbox.
func (e Edit) refuseLocalhost() error {
	for _, value := range e.Values {
		h, _ := rule.ParseHost(value)
		if e.Key != KeyAllow || e.Remove || h.Name != "localhost" {
			continue
		}
		port := "PORT"
		if h.Port != 0 {
			port = fmt.Sprint(h.Port)
		}
		return hint.With(fmt.Errorf("no rule opens %s: a sandbox has a loopback of its own", h),
			"use --host-port %s with a command, or keep it: asb grant --save --host-port %[1]s", port)
	}
	return nil
}

// saveEdit takes the edited file for the user's own, unless a sandbox's change to it was waiting.
func (l *Loaded) saveEdit(f, before *File, dryRun bool) error {
	settled := len(before.Held) == 0 && !before.Pending()
	if settled {
		f.before = nil
	}
	if err := l.Merge(); err != nil || dryRun {
		return err
	}
	if err := f.save(l.sources.State, before); err != nil || !settled {
		return err
	}
	return f.Accept(l.sources.State)
}

// rebase makes a pattern that starts at the current directory mean the same in f.
func rebase(pattern string, f *File) string {
	cwd, err := currentDir()
	first, _, _ := strings.Cut(pattern, "/")
	if fromHere := first == "." || first == ".."; err != nil || !fromHere || pattern == "." {
		return pattern
	}
	pattern = filepath.Join(rule.QuotePath(cwd), pattern)
	if rest, ok := strings.CutPrefix(pattern, rule.QuotePath(f.dir)+"/"); ok {
		return "./" + rest
	}
	return pattern
}

// rewrite takes new content only if it reads back as exactly the items wanted.
func (f *File) rewrite(data []byte, want []item) error {
	if len(data) > maxFileSize {
		return fmt.Errorf("%s would be larger than 1 MB, the limit for a config", f.Path)
	}
	if f.parse(data) != nil || !reflect.DeepEqual(byKey(f.items), byKey(want)) {
		return hint.With(fmt.Errorf("cannot edit %s without changing something else in it", f.Path),
			"edit it by hand: asb leaves alone anchors, aliases, values of several lines, and text that is not UTF-8")
	}
	return nil
}

func byKey(items []item) map[string][]item {
	groups := map[string][]item{}
	for _, it := range items {
		group := it.origin.Profile + " " + it.key
		it.origin = Origin{}
		groups[group] = append(groups[group], it)
	}
	return groups
}

// Remember adds a value to a list in one of the user's own layers.
func Remember(s Sources, layer Layer, key, value string) error {
	_, err := Edit{Layer: layer, Key: key, Values: []string{value}}.Apply(s)
	return err
}

// change edits f in memory. It leaves the profiles alone.
func (e Edit) change(f *File) (Edited, error) {
	if e.grants != nil {
		return e.addGrants(f)
	}
	result := Edited{File: f, Key: e.Key, Changed: []string{}, Unchanged: []string{}}
	scratch := keys(new(Settings))
	set := scratch[scratch.index(e.Key)].set
	spellings := map[string][]string{} // of the entries, by their meaning
	for _, it := range f.items {
		if it.key == e.Key && it.origin.Profile == "" {
			meaning, _ := set(it)
			spellings[meaning] = append(spellings[meaning], it.text)
		}
	}
	var entries []string
	for _, text := range e.Values {
		if e.Key == KeyDenyRead {
			text = rebase(text, f)
		}
		meaning, err := set(item{key: e.Key, text: text, dir: f.dir})
		if err != nil {
			return result, err
		}
		if e.Key != KeyDenyRead { // where ~ and ./ should stay as typed
			text = meaning
		}
		switch present := spellings[meaning]; {
		case (present != nil) != e.Remove:
			result.Unchanged = append(result.Unchanged, text)
			continue
		case e.Remove:
			entries, spellings[meaning] = append(entries, present...), nil
		default:
			entries, spellings[meaning] = append(entries, text), []string{text}
		}
		result.Changed = append(result.Changed, text)
	}
	if e.Remove {
		return result, f.remove(e.Key, entries)
	}
	return result, f.add(e.Key, entries)
}

func (f *File) add(key string, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	want := slices.Clone(f.items)
	for _, text := range entries {
		want = append(want, item{key: key, text: text, dir: f.dir})
	}
	return f.rewrite(addEntries(f.Content, key, entries), want)
}

func (f *File) remove(key string, entries []string) error {
	for _, text := range entries {
		i := slices.IndexFunc(f.items,
			func(it item) bool { return it.key == key && it.text == text && it.origin.Profile == "" })
		if err := f.rewrite(
			removeEntry(f.Content, key, text),
			slices.Delete(slices.Clone(f.items), i, i+1),
		); err != nil {
			return err
		}
	}
	return nil
}
