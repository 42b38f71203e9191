package held

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/lend/quarantine"
)

// Items have their content in memory, so these bound it.
const (
	maxItem = 64 << 20
	maxList = 4 * maxItem
)

// A List gathers what is held for one project. Each source adds its own Items.
type List struct {
	Dir     quarantine.Dir
	Project string

	items   map[[2]string]*Item
	retired map[string][]quarantine.Slot // by origin
	bytes   map[*Item]int64
	total   int64
}

// NewList returns a List with what was moved to the quarantine, or given to its Hold.
func NewList(d quarantine.Dir, project string) *List {
	l := &List{
		Dir: d, Project: project,
		items: map[[2]string]*Item{}, retired: map[string][]quarantine.Slot{}, bytes: map[*Item]int64{},
	}
	for _, slot := range d.List(quarantine.Earlier) {
		l.retired[slot.Origin] = append(l.retired[slot.Origin], slot)
	}
	for _, slot := range slices.Backward(d.List(quarantine.Moved)) {
		l.AddFiles(Moved, slot.Origin, slot)
	}
	return l
}

// Item returns the Item of a name at a path, which it makes if there is none.
func (l *List) Item(kind Kind, name, path string) *Item {
	key := [2]string{name, path}
	if l.items[key] == nil {
		l.items[key] = &Item{Name: name, Kind: kind, Path: path, Files: map[string]quarantine.File{}}
	}
	return l.items[key]
}

// Items returns the Items, sorted by name.
func (l *List) Items() []*Item {
	return slices.SortedFunc(maps.Values(l.items), func(a, b *Item) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path))
	})
}

// Name returns what the user calls a path.
func (l *List) Name(path string) string { return strings.TrimPrefix(path, l.Project+"/") }

// Retired returns the earlier versions of origin that no longer wait.
func (l *List) Retired(origin string) []quarantine.Slot { return l.retired[origin] }

// AddFiles adds what a slot holds to the Item for path. Of two versions of a file, the one that is
// added first is brought over, and the other is kept.
func (l *List) AddFiles(kind Kind, path string, slot quarantine.Slot) {
	item, superseded := l.Item(kind, l.Name(path), path), false
	err := filepath.WalkDir(slot.Path, func(held string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		origin := slot.Origin + strings.TrimPrefix(held, slot.Path)
		if newer, known := item.Files[origin]; known {
			f, err := quarantine.Read(held, int64(len(newer.Data)))
			superseded = superseded || err != nil || !f.Equal(newer)
			return nil
		}
		f, err := l.Read(item, held)
		if err == nil {
			item.Files[origin] = f
		}
		return err
	})
	item.Runs, item.Problem = true, cmp.Or(item.Problem, err)
	if !slices.ContainsFunc(item.retired, func(s quarantine.Slot) bool { return s.Origin == slot.Origin }) {
		item.retired = append(item.retired, l.retired[slot.Origin]...)
	}
	if superseded {
		item.superseded = append(item.superseded, slot)
	} else {
		item.newest = append(item.newest, slot)
	}
}

// Read returns a file that is to be shown with an Item, if there is room for it.
func (l *List) Read(item *Item, path string) (quarantine.File, error) {
	room, advice := maxItem-l.bytes[item], ""
	if left := maxList - l.total; left < room {
		room, advice = left, "; accept or discard other items first"
	}
	f, err := quarantine.Read(path, room)
	if err != nil {
		return f, fmt.Errorf("it cannot be shown: %w%s", err, advice)
	}
	l.bytes[item], l.total = l.bytes[item]+int64(len(f.Data)), l.total+int64(len(f.Data))
	return f, nil
}
