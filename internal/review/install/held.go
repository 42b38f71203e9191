package install

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
	copies "asb/internal/review/copy"
	"asb/internal/review/patch"
	"asb/internal/store"
)

// maxDiff bounds what is kept in memory to be shown.
const maxDiff = 64 << 20

// A group is changes that the user takes or leaves together: one to a file, or one to a directory
// with those under it.
type group []review.Change

// groups takes changes in which a directory comes before what is in it.
func groups(changes []review.Change) (all []group) {
	index := map[string]int{}
	for _, c := range changes {
		i, under := index[review.DirOf(string(c.Path))]
		if !under {
			i, all = len(all), append(all, nil)
		}
		all[i], index[string(c.Path)] = append(all[i], c), i
	}
	return all
}

// files returns the changes to files and links, or if there are none the first.
func (g group) files() []review.Change {
	files := slices.DeleteFunc(slices.Clone(g), func(c review.Change) bool { return c.Status() == 0 })
	if len(files) == 0 {
		return g[:1]
	}
	return files
}

// name returns the path of the group's only file, or else of its directory.
func (g group) name() review.Name {
	if files := g.files(); len(files) == 1 {
		return files[0].Path
	}
	return g[0].Path
}

func runs(c review.Change) bool { return c.Runs != "" || c.Withheld != "" }

func (p Project) quarantine() quarantine.Dir { return quarantine.Dir(p.dir().Quarantine()) }

// loadHeld returns the one set of all that the project's installs have had held.
func (p Project) loadHeld() (*review.Set, error) {
	p.followRename()
	set, err := review.Load(p.dir().InstallHeld())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	set.MoveTo(review.Name(p.Path))
	return set, err
}

// editHeld changes that set, in turn with every other asb.
func (p Project) editHeld(edit func(*review.Set) error) error {
	lock, err := store.Lock(p.dir().InstallHeld() + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	set, err := p.loadHeld()
	if err == nil {
		err = edit(set)
	}
	switch {
	case err != nil:
		return err
	case len(set.Changes) == 0:
		return nofollow.RemoveAll(set.Dir)
	}
	if err := os.MkdirAll(set.Dir, 0o700); err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(ownerOf(set.Dir), []byte(exposure.Identity(p.Path)), 0o600), set.Save())
}

// ownerOf is the file by which a held set's project is known again after a rename.
func ownerOf(held string) string { return filepath.Join(held, "owner") }

// followRename brings over what was held while the project's directory had another name.
func (p Project) followRename() {
	identity, own := exposure.Identity(p.Path), p.dir().InstallHeld()
	if identity == "" || fspath.Exists(own) {
		return
	}
	for _, other := range p.State.Projects() {
		if owner, _ := os.ReadFile(ownerOf(other.InstallHeld())); string(owner) == identity {
			_ = os.MkdirAll(string(p.dir()), 0o700) // if this fails, the set stays where it is
			_ = os.Rename(other.InstallHeld(), own)
		}
	}
}

// hold keeps the changes that the project does not have, and returns them. An earlier install's
// version of one of their paths no longer waits, and is kept in the quarantine.
func (p Project) hold(from *review.Set, changes []review.Change) ([]review.Change, error) {
	changes, err := pending(from, changes)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	return changes, p.editHeld(func(set *review.Set) error {
		if err := p.retire(set, changes); err != nil {
			return err
		}
		fresh := &review.Set{Project: set.Project, Dir: set.Dir, Changes: changes}
		err := copyVersions(from, fresh)
		set.SHA256 = from.SHA256
		set.Changes = slices.SortedFunc(slices.Values(slices.Concat(set.Changes, fresh.Changes)), review.ByPath)
		return err
	})
}

// pending leaves out the groups that would change nothing.
func pending(set *review.Set, changes []review.Change) (rest []review.Change, err error) {
	for _, g := range groups(changes) {
		application, err := apply.Check(set, g)
		if err != nil {
			return nil, err
		}
		if len(application.Pending()) > 0 {
			rest = append(rest, g...)
		}
		application.Close()
	}
	slices.SortFunc(rest, review.ByPath)
	return rest, nil
}

// retire takes out of set what the later changes take the place of.
func (p Project) retire(set *review.Set, later []review.Change) error {
	next, above := map[string]review.State{}, map[string]bool{}
	for _, c := range later {
		next[string(c.Path)] = c.New
		for dir := review.DirOf(string(c.Path)); !above[dir]; dir = review.DirOf(dir) {
			above[dir] = true
		}
	}
	var stay, gone []review.Change
	for _, c := range set.Changes {
		rel := string(c.Path)
		state, replaced := next[rel]
		for dir := review.DirOf(rel); dir != "."; dir = review.DirOf(dir) {
			replaced = replaced || next[dir].HasContent()
		}
		if !replaced && (!above[rel] || c.Status() == 0) {
			stay = append(stay, c)
			continue
		}
		if gone = append(gone, c); c.New.HasContent() && c.New != state {
			if err := p.keepEarlier(set, c); err != nil {
				return err
			}
		}
	}
	set.Changes = stay
	dropVersions(set, gone)
	return nil
}

func (p Project) keepEarlier(set *review.Set, c review.Change) error {
	_, err := p.quarantine().Adopt(set.NewVersion(c), set.InProject(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // kept before a kill
	}
	return err
}

// dropVersions removes the content of changes, and the directories that this leaves empty.
func dropVersions(set *review.Set, changes []review.Change) {
	for _, c := range slices.Backward(changes) {
		for _, version := range []string{set.OldVersion(c), set.NewVersion(c)} {
			for err := error(nil); err == nil && version != set.Dir; version = filepath.Dir(version) {
				err = os.Remove(version)
			}
		}
	}
}

// copyVersions copies, since a file of the layer may have a second name in a tree that a later sandbox can write.
func copyVersions(from, to *review.Set) error {
	for _, side := range []review.Side{review.New, review.Old} {
		tree, err := nofollow.OpenTree(filepath.Join(from.Dir, string(side)))
		if nofollow.Absent(err) {
			continue
		} else if err != nil {
			return err
		}
		defer tree.Close()
		err = to.KeepEach(func(k review.Keeper, c *review.Change) error {
			state := &c.New
			if side == review.Old {
				state = &c.Old
			}
			if _, err := lstat(tree, string(c.Path)); err != nil || !state.HasContent() {
				return nil // an old version may be lost, or not fetched yet
			}
			return k.Keep(tree, side, c.Path, state, false)
		})
		if err != nil {
			return err
		}
	}
	return copies.PrepareIgnored(to, review.Choice{})
}

// AddHeld adds what the project's installs have had held to the list of `asb accept`.
func (p Project) AddHeld(list *held.List) error {
	set, err := p.loadHeld()
	if err != nil || len(set.Changes) == 0 {
		return err
	}
	set.Inspect(nil)
	changes, err := pending(set, set.Changes)
	room := maxDiff
	for _, g := range groups(changes) {
		path := p.Path + "/" + string(g.name())
		item := list.Item(held.Install, list.Name(path), path)
		item.Runs = item.Runs || slices.ContainsFunc(g, runs)
		for _, c := range g {
			for _, slot := range list.Retired(set.InProject(c)) {
				item.Kept = append(item.Kept, slot.Path)
			}
		}
		item.Forget = append(item.Forget, func() error { return p.forget(g) })
		item.Problem = cmp.Or(item.Problem, p.offer(item, set, g, room))
		room -= len(item.Diff)
	}
	return err
}

// offer has an item show a group and bring it over. Where the user has changed a path since, the diff
// shows all of the install's version. Accepting keeps whatever it replaces, and refuses if the project
// has changed again.
func (p Project) offer(item *held.Item, set *review.Set, g group, room int) error {
	application, err := apply.Check(set, g)
	if err != nil {
		return err
	}
	defer application.Close()
	diff, shown := &boundedBuffer{room: room}, slices.Clone(g)
	for _, conflict := range application.Conflicts {
		fmt.Fprintf(diff, "%s has changed in the project too\n", review.QuotePath(conflict.Path))
		shown[slices.IndexFunc(shown, func(c review.Change) bool { return c.Path == conflict.Path })].OldLost = true
	}
	if err := cmp.Or(patch.Write(diff, set, shown, false), describe(diff, set, g)); err != nil {
		return fmt.Errorf("it cannot be shown: %w", err)
	}
	item.Diff = diff.text.String()
	if application.Force(); len(application.Conflicts) > 0 {
		return errors.New(application.Conflicts[0].Reason)
	}
	forced := application.Pending()
	item.Apply = func() error { return p.accept(item, set, forced) }
	return nil
}

// describe writes what a diff leaves out: the mode of a directory, and a script with a stray byte in it.
func describe(w io.Writer, set *review.Set, g group) (err error) {
	for i := 0; i < len(g) && err == nil; i++ {
		c, name := g[i], review.QuotePath(g[i].Path)
		switch {
		case c.Status() == 0 && c.Old.Kind == c.New.Kind && c.Old != c.New:
			_, err = fmt.Fprintf(w, "%s/: mode %04o becomes %04o\n", name, c.Old.Perm, c.New.Perm)
		case c.Warning != "" && c.Binary:
			_, after := set.Versions(c)
			_, err = fmt.Fprintf(w, "%s counts as binary, and holds:\n%s\n", name, after.Start())
		case c.Warning != "":
			_, err = fmt.Fprintln(w, name, c.Warning)
		}
	}
	return err
}

func (p Project) accept(item *held.Item, set *review.Set, changes []review.Change) error {
	application, err := apply.Check(set, changes)
	if err != nil {
		return err
	}
	defer application.Close()
	if len(application.Conflicts) > 0 {
		return errors.New("it has changed in the project since it was shown")
	}
	replaces := func(c review.Change) bool { return c.Old.HasContent() }
	for _, g := range groups(changes) {
		if !slices.ContainsFunc(g, replaces) {
			continue
		}
		aside, err := p.quarantine().SetAside(set.InProject(g[0]))
		if err != nil {
			return err
		}
		item.Kept = append(item.Kept, aside)
	}
	_, err = application.Write()
	return err
}

// forget leaves alone what a later install has had held in a group's place.
func (p Project) forget(g group) error {
	shown := map[review.Name]review.State{}
	for _, c := range g {
		shown[c.Path] = c.New
	}
	return p.editHeld(func(set *review.Set) error {
		var gone []review.Change
		set.Changes = slices.DeleteFunc(set.Changes, func(c review.Change) bool {
			state, ok := shown[c.Path]
			if ok = ok && state == c.New; ok {
				gone = append(gone, c)
			}
			return ok
		})
		dropVersions(set, gone)
		return nil
	})
}

// A boundedBuffer refuses to grow past its room.
type boundedBuffer struct {
	text strings.Builder
	room int
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > b.room {
		return 0, errors.New("it is too large; accept or discard other items first")
	}
	return b.text.Write(data)
}
