package protect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// An Item is something held back that the user takes or leaves as a whole. It has its content in
// memory, so Accept writes what was shown, whatever a sandbox does meanwhile.
type Item struct {
	Name    string
	Kind    Kind
	Path    string // the config file, or where the files belong
	Runs    bool   // it would, or could, make the host run a program
	Added   git.Config
	Removed git.Config
	Files   map[string]quarantine.File // by the path that each would get
	Problem error                      // why it cannot be brought over

	discard []func() error
}

// Kind is what an Item is.
type Kind string

// The kinds of Item.
const (
	Remote  Kind = "remote"
	Setting Kind = "setting"
	Hook    Kind = "hook"
	Moved   Kind = "moved"
)

// Held returns what is held back from a project, sorted by name. config is its repository's config file.
func Held(d quarantine.Dir, project, config string) []*Item {
	l := lister{project: project, items: map[[2]string]*Item{}}
	moved, configs := d.Released(project)
	for _, saved := range configs {
		l.releasedSettings(saved, config)
	}
	for _, slot := range append(moved, d.List(quarantine.Moved)...) {
		l.files(Moved, slot.Origin, slot)
	}
	for _, s := range []shelf{shelfFor(false), shelfFor(true)} {
		for _, slot := range d.List(s.hook) {
			group := filepath.Dir(slot.Origin) // the files of a directory such as husky's work only together
			if filepath.Base(group) == "hooks" {
				group = slot.Origin
			}
			l.files(Hook, group, slot)
		}
		for _, slot := range slices.Concat(d.List(s.set), d.List(s.unset)) {
			l.settings(slot.Origin, s.settings(d, slot.Origin), func(name string) error {
				return s.putSettings(
					d,
					slot.Origin,
					s.settings(d, slot.Origin).where(func(e git.Entry) bool { return itemName(e) != name }),
				)
			})
		}
	}
	return slices.SortedFunc(
		maps.Values(l.items),
		func(a, b *Item) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path)) },
	)
}

// A lister makes one Item of all that is held under a name. What it is given last wins.
type lister struct {
	project string
	items   map[[2]string]*Item
}

func (l lister) item(kind Kind, name, path string) *Item {
	key := [2]string{name, path}
	if l.items[key] == nil {
		l.items[key] = &Item{Name: name, Kind: kind, Path: path, Files: map[string]quarantine.File{}}
	}
	return l.items[key]
}

func (l lister) files(kind Kind, path string, slot quarantine.Slot) {
	item := l.item(kind, strings.TrimPrefix(path, l.project+"/"), path)
	item.Runs, item.discard = true, append(item.discard, slot.Remove)
	budget := int64(maxScan)
	err := filepath.WalkDir(slot.Path, func(held string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		st, _ := nofollow.Lstat(held)
		e, err := readEntry(held, st, budget)
		budget -= st.Size
		if !e.whole() {
			return fmt.Errorf("%s cannot be shown: %w", held, cmp.Or(err, errors.New("not a file or a link")))
		}
		item.Files[slot.Origin+strings.TrimPrefix(held, slot.Path)] = e.file()
		return nil
	})
	item.Problem = cmp.Or(err, item.Problem)
}

// itemName keeps together the settings of one remote, branch or submodule.
func itemName(e git.Entry) string {
	if e.Subsection != "" && slices.Contains([]string{"remote", "branch", "submodule"}, e.Section) {
		return e.Section + "." + e.Subsection
	}
	return e.Key()
}

func (l lister) settings(path string, c change, discard func(name string) error) {
	onHost := readConfig(path)
	c = c.against(onHost)
	parts := map[string]change{}
	for _, e := range c.added {
		parts[itemName(e)] = change{added: append(parts[itemName(e)].added, e)}
	}
	for _, e := range c.removed {
		parts[itemName(e)] = change{parts[itemName(e)].added, append(parts[itemName(e)].removed, e)}
	}
	for name, part := range parts {
		kind := Setting
		if strings.HasPrefix(name, "remote.") && slices.Concat(part.added, part.removed)[0].Subsection != "" {
			kind = Remote
		}
		item := l.item(kind, name, path)
		part = change{item.Added, item.Removed}.then(part)
		item.Added, item.Removed = part.added, part.removed
		item.Runs = slices.ContainsFunc(
			part.added,
			func(e git.Entry) bool { return !e.Inert() && !isTracking(e, slices.Concat(onHost, c.added)) },
		)
		item.discard = append(item.discard, func() error { return discard(name) })
	}
}

// releasedSettings lists a whole private config, less what asb itself had added to it.
func (l lister) releasedSettings(saved, path string) {
	added := readConfig(saved).Where(func(e git.Entry) bool {
		return !strings.HasPrefix(e.Value, plan.Inside) && e.Subsection != "asb-hidden" &&
			(e.Name != "gpgsign" || e.Value != "false")
	})
	l.settings(path, change{added: added}, func(name string) error {
		return updateConfig(
			saved,
			change{removed: added.Where(func(e git.Entry) bool { return itemName(e) == name })},
			lockPatience,
		)
	})
}

// Accept brings the Item over. It returns where it has kept the files that were in the way.
func (i *Item) Accept(d quarantine.Dir) (replaced []string, err error) {
	if i.Problem != nil {
		return nil, i.Problem
	}
	if len(i.Added)+len(i.Removed) > 0 {
		err = updateConfig(i.Path, change{i.Added, i.Removed}, lockPatience)
	}
	for _, path := range slices.Sorted(maps.Keys(i.Files)) {
		if err == nil && fspath.Exists(path) {
			var kept string
			kept, err = d.SetAside(path)
			replaced = append(replaced, kept)
		}
		if err == nil {
			err = i.Files[path].Write(path)
		}
	}
	if err != nil {
		return nil, err
	}
	return replaced, i.Discard()
}

// Discard forgets the Item.
func (i *Item) Discard() (err error) {
	for _, discard := range i.discard {
		err = errors.Join(err, discard())
	}
	return err
}
