package protect

import (
	"path/filepath"
	"slices"

	"asb/internal/git"
	"asb/internal/lend/exposure"
	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
)

// maxSettingItems is the most Items that the settings of one file become. Each rewrites the file, so
// more than these are one Item.
const maxSettingItems = 200

// AddHeld adds git's hooks and settings to a list, and gives each Item of git's the code that it
// would switch on. home is what ~ is in a setting.
func AddHeld(list *held.List, home string, history exposure.History) {
	l := lister{List: list, changes: map[*held.Item]change{}}
	for _, item := range list.Items() {
		if isConfig(item.Path) && git.IsDir(filepath.Dir(item.Path)) {
			mergeVersions(item)
		}
	}
	for _, s := range shelves() {
		l.settingsOn(s)
	}
	for _, s := range slices.Backward(shelves()) { // among files, the first wins
		l.hooksOn(s)
	}
	showEnabled(list, l.changes, home, history)
}

// A lister makes one Item of all the settings that are held under a name. What it is given last wins.
type lister struct {
	*held.List
	changes map[*held.Item]change
}

func (l lister) hooksOn(s shelf) {
	for _, slot := range l.Dir.List(s.hook) {
		group := filepath.Dir(slot.Origin) // the files of a directory such as husky's work only together
		if filepath.Base(group) == "hooks" {
			group = slot.Origin
		}
		l.AddFiles(held.Hook, group, slot)
	}
}

func (l lister) settingsOn(s shelf) {
	seen := map[string]bool{}
	for _, slot := range slices.Concat(l.Dir.List(s.set), l.Dir.List(s.unset)) {
		path := slot.Origin
		if seen[path] {
			continue
		}
		seen[path] = true
		l.settings(path, s.settings(l.Dir, path), func(part change) error {
			rest := s.settings(l.Dir, path)
			rest = change{rest.added.Without(part.added), rest.removed.Without(part.removed)}
			return s.putSettings(l.Dir, path, rest)
		})
	}
}

// itemName keeps together the settings of one remote, branch or submodule.
func itemName(e git.Entry) string {
	if e.Subsection != "" && slices.Contains([]string{"remote", "branch", "submodule"}, e.Section) {
		return e.Section + "." + e.Subsection
	}
	return e.Key()
}

// byName splits a change into those that the user takes one by one.
func (c change) byName() map[string]change {
	parts := map[string]change{}
	for _, e := range c.added {
		parts[itemName(e)] = change{added: append(parts[itemName(e)].added, e)}
	}
	for _, e := range c.removed {
		parts[itemName(e)] = change{parts[itemName(e)].added, append(parts[itemName(e)].removed, e)}
	}
	return parts
}

func (l lister) settings(path string, c change, forget func(part change) error) {
	onHost := git.ReadConfig(path)
	c = c.against(onHost)
	parts, inert, earlier := c.byName(), inertIn(slices.Concat(onHost, c.added)), l.earlierSettings(path)
	if len(parts) > maxSettingItems {
		parts = map[string]change{l.Name(path): c}
	}
	for name, part := range parts {
		kind := held.Setting
		if first := slices.Concat(part.added, part.removed)[0]; name == "remote."+first.Subsection {
			kind = held.Remote
		}
		item := l.Item(kind, name, path)
		whole := l.changes[item].then(part)
		lost := l.changes[item].added.Without(whole.added)
		l.changes[item] = whole
		item.Added, item.Removed, item.Kept = whole.added.String(), whole.removed.String(), earlier[name]
		item.Runs = len(whole.added.Where(inert)) < len(whole.added)
		item.Apply = func() error { return updateConfig(path, whole, lockPatience) }
		item.Forget = append(item.Forget, func() error { return keepSettings(l.Dir, path, lost) })
		item.Forget = append(item.Forget, func() error { return forget(part) })
	}
}

// earlierSettings returns the files that keep earlier values for a config, by the name of the Item.
func (l lister) earlierSettings(path string) map[string][]string {
	files := map[string][]string{}
	for _, slot := range l.Retired(path) {
		for name := range (change{added: git.ReadConfig(slot.Path)}).byName() {
			files[name] = append(files[name], slot.Path)
		}
	}
	return files
}

// HoldSettings has settings for the config file at path wait for the user. No sandbox starts with them.
func HoldSettings(d quarantine.Dir, path string, added git.Config) error {
	onHost := git.ReadConfig(path)
	return runShelf().add(d, path, change{added: added.Without(onHost)}, onHost)
}

// mergeVersions has a config that was moved out come back as the file that is there now, with each
// setting that was taken out of any version. The newest alone would lack what was taken out before
// it, and what git has written since.
func mergeVersions(item *held.Item) {
	now, err := quarantine.Read(item.Path, git.MaxConfig)
	newest := item.Files[item.Path]
	if _, parseErr := git.ParseConfig(string(newest.Data)); parseErr != nil || len(newest.Data) == 0 {
		return
	}
	if err != nil || now.Link != "" {
		now = newest
	}
	current, _ := git.ParseConfig(string(now.Data))
	var taken git.Config
	decided := map[string]bool{} // the keys that a newer version sets anew
	versions := item.Versions()
	for _, slot := range versions[:min(len(versions), git.MaxHooks)] {
		version := git.ReadConfig(slot.Path)
		inert := inertIn(version)
		fresh := version.Without(current).Where(func(e git.Entry) bool { return !inert(e) && !decided[e.Key()] })
		keys := fresh.KeySet()
		for key := range keys {
			decided[key] = true
		}
		taken = slices.Concat(version.Where(func(e git.Entry) bool { return keys[e.Key()] }), taken)
	}
	merged, err := git.Edit(string(now.Data), func(e git.Entry) bool { return decided[e.Key()] }, taken)
	if err == nil {
		item.Files[item.Path] = quarantine.File{Data: []byte(merged), Mode: now.Mode}
	}
}
