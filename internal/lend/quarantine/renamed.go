package quarantine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// owner is the file that says which directory a quarantine is of: its identity, a NUL, and its path.
func (d Dir) owner() string { return string(d) + ".owner" }

// Claim records that d is the quarantine of the directory that is at project now. If that fails, what
// is held only stays behind when the directory is renamed.
func (d Dir) Claim(project string) {
	identity := exposure.Identity(project)
	owner := identity + "\x00" + project
	if was, _ := os.ReadFile(d.owner()); d != "" && identity != "" && string(was) != owner {
		_ = File{Data: []byte(owner), Mode: 0o600}.Write(d.owner())
	}
}

// Of returns the quarantine of project, with all that was held while its directory had another name.
func Of(state store.Dir, project string) (d Dir, err error) {
	d, identity := Dir(state.Project(project).Quarantine()), exposure.Identity(project)
	for _, dir := range state.Projects() {
		former := Dir(dir.Quarantine())
		owner, _ := os.ReadFile(former.owner())
		if was, same := strings.CutPrefix(string(owner), identity+"\x00"); same && identity != "" && former != d {
			err = errors.Join(err, d.takeOver(former, fspath.Moves{was: project}))
		}
	}
	return d, err
}

// takeOver can be repeated after a kill. Where d has a later version of a thing, the other is only kept.
func (d Dir) takeOver(former Dir, moves fspath.Moves) error {
	entries, _ := os.ReadDir(string(former))
	for _, e := range entries {
		from := filepath.Join(string(former), e.Name())
		was, err := os.Readlink(filepath.Join(from, "from"))
		if err != nil {
			continue // no slot
		}
		tag, name, _ := strings.Cut(e.Name(), "-")
		origin := moves.Path(was)
		if name == store.Key(was) {
			name = store.Key(origin)
		}
		to := d.slot(Tag(tag), name)
		if fspath.Exists(heldIn(to, origin)) {
			to = d.slot(Earlier, unique())
		}
		held, err := makeSlot(to, origin)
		if err == nil && fspath.Exists(heldIn(from, was)) {
			err = os.Rename(heldIn(from, was), held)
		}
		if err != nil {
			return err
		}
		if err := nofollow.RemoveAll(from); err != nil {
			return err
		}
	}
	return nil
}
