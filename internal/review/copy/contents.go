package copies

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// Contents is the directory in which a project's snapshots share the content of its files, each
// under its id. A file there is needed while a baseline names it, or while a snapshot that has ended
// holds a hard link to it. Sweep removes the others.
type Contents string

// tallyFile holds about how many bytes may have ceased to be needed since the last Sweep.
const tallyFile = "unswept"

// contents is Contents, open. No Sweep runs meanwhile.
type contents struct {
	dir      *nofollow.Dir
	added    atomic.Int64
	noClones atomic.Bool
}

func (c Contents) open(lock int) (*contents, error) {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return nil, err
	}
	dir, err := nofollow.OpenTree(string(c))
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.File().Fd()), lock); err != nil {
		dir.Close()
		return nil, fmt.Errorf("lock %s: %w", c, err)
	}
	return &contents{dir: dir}, nil
}

func (c *contents) close() {
	Contents(c.dir.Path(".")).Loosen(c.added.Load()) // what is new has most likely replaced as much
	c.dir.Close()
}

// edition returns a name that the directory keeps for as long as it exists. A baseline of another
// edition names content that is gone.
func (c *contents) edition() (string, error) {
	name, err := c.dir.Readlink("edition")
	if errors.Is(err, fs.ErrNotExist) {
		_ = c.dir.Symlink(rand.Text(), "edition") // another asb may be first
		return c.dir.Readlink("edition")
	}
	return name, err
}

func (c *contents) has(id gitstore.ID, size int64) bool {
	info, err := c.dir.Lstat(string(id))
	return err == nil && info.Size == size
}

// add stores the content of a file or a link, and returns its state. If it may be there already, it
// is first only read. The id is sparse if like is.
func (c *contents) add(from *nofollow.Dir, name string, like gitstore.ID, mayBeThere bool) (review.State, error) {
	if !review.IsSparse(like) {
		like = ""
	}
	if mayBeThere {
		state, info, err := review.ReadStateLike(io.Discard, from, name, like)
		if err == nil && c.has(state.ID, info.Size) {
			return state, c.date(state.ID, name, info)
		}
	}
	temp := "new-" + rand.Text()
	state, info, err := c.copyIn(from, name, temp, like)
	for tries := 2; tries > 0 && errors.Is(err, review.ErrShrank); tries-- {
		state, info, err = c.copyIn(from, name, temp, like)
	}
	switch {
	case err != nil:
		return state, err
	case !state.HasContent():
		return state, errors.Join(unix.ENOENT, c.dir.Unlink(temp)) // it has become a directory
	case c.has(state.ID, info.Size):
		err = c.dir.Unlink(temp)
	default:
		const perFile = 64 << 10 // so that many small files are swept too
		c.added.Add(max(info.Size, perFile))
		err = c.dir.Rename(temp, c.dir, string(state.ID))
	}
	return state, errors.Join(err, c.date(state.ID, name, info))
}

// copyIn makes temp a clone or a copy of an entry, and leaves no temp if it fails.
func (c *contents) copyIn(from *nofollow.Dir, name, temp string, like gitstore.ID) (
	state review.State, info nofollow.Info, err error,
) {
	if info, cloned := c.clone(from, name, temp); cloned {
		state, _, err = review.ReadStateLike(io.Discard, c.dir, temp, like)
		return review.StateOf(info, state.ID), info, errors.Join(err, c.dir.Chmod(temp, 0o600))
	}
	out, err := c.dir.Create(temp, 0o600)
	if err != nil {
		return state, info, err
	}
	state, info, err = review.ReadStateLike(out, from, name, like)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = c.dir.Unlink(temp) // or the next Sweep does
	}
	return state, info, err
}

func (c *contents) clone(from *nofollow.Dir, name, temp string) (nofollow.Info, bool) {
	if c.noClones.Load() {
		return nofollow.Info{}, false
	}
	in, info, err := from.OpenFile(name)
	if err != nil {
		return info, false
	}
	defer in.Close()
	cloned := c.dir.Clone(temp, in) == nil
	c.noClones.Store(!cloned)
	return info, cloned
}

// date gives the content of git's index the earliest time that it has had, for an undo to give back.
func (c *contents) date(id gitstore.ID, name string, info nofollow.Info) error {
	if name != "index" {
		return nil
	}
	kept, err := c.dir.Lstat(string(id))
	if err != nil || kept.Modified <= info.Modified {
		return err
	}
	return c.dir.SetModified(string(id), info.Modified)
}

// share makes content the version of rel on one side of a set.
func (c *contents) share(id gitstore.ID, k review.Keeper, side review.Side, rel review.Name) error {
	to, err := k.Place(side, rel)
	if err != nil {
		return err
	}
	defer to.Close()
	return c.link(id, to, path.Base(string(rel)))
}

func (c *contents) link(id gitstore.ID, to *nofollow.Dir, name string) error {
	err := c.dir.LinkAs(string(id), to, name)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return review.Rewrite(to, name, func(f *os.File) error { // a file can have only so many names
		_, info, err := review.ReadStateLike(f, c.dir, string(id), id)
		return errors.Join(err, to.SetModified(name, info.Modified))
	})
}

// Loosen notes that about so many bytes may no longer be needed.
func (c Contents) Loosen(bytes int64) {
	if bytes > 0 { // a count that is lost only delays a Sweep
		_ = os.WriteFile(path.Join(string(c), tallyFile), strconv.AppendInt(nil, c.Loose()+bytes, 10), 0o600)
	}
}

// Loose returns about how many bytes a Sweep might free.
func (c Contents) Loose() int64 {
	text, _ := os.ReadFile(path.Join(string(c), tallyFile))
	bytes, _ := strconv.ParseInt(string(text), 10, 64)
	return bytes
}

// Sweep removes the content that nothing needs. Slots must return every slot of the project. It
// returns the bytes that only ended snapshots need, and does nothing while a snapshot is being taken or frozen.
func (c Contents) Sweep(slots func() []Slot) (history int64, err error) {
	if _, err := os.Lstat(string(c)); err != nil {
		return 0, nil
	}
	open, err := c.open(unix.LOCK_EX | unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer open.close()
	needed := map[string]bool{"edition": true}
	for _, slot := range slots() {
		base, err := readBaseline(string(slot))
		if errors.Is(err, errBadBaseline) {
			continue
		} else if err != nil {
			return 0, err
		}
		base.top.walk(func(n *node) { needed[string(n.contentID())] = true })
	}
	names, err := open.dir.Names()
	for _, name := range names {
		var st unix.Stat_t
		if needed[name] || unix.Fstatat(int(open.dir.File().Fd()), name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		if st.Nlink > 1 {
			history += st.Blocks * 512
		} else {
			err = errors.Join(err, open.dir.Unlink(name))
		}
	}
	return history, err
}

// Supply gives c the content that the slot's baseline names, from a directory that has a copy of
// each root. What is not there is left for Freeze to report.
func (s Slot) Supply(c Contents, files string) error {
	base, err := readBaseline(string(s))
	if errors.Is(err, errBadBaseline) {
		return nil
	} else if err != nil {
		return err
	}
	open, err := c.open(unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer open.close()
	return open.supply(files, base.top)
}

func (c *contents) supply(path string, n *node) error {
	dir, err := nofollow.OpenTree(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	for _, entry := range n.children {
		switch {
		case entry.is(placeholder):
		case entry.isDir():
			err = c.supply(dir.Path(entry.name), entry)
		case entry.info.IsFile() && dir.LinkAs(entry.name, c.dir, string(entry.contentID())) == nil:
			_ = c.dir.Chmod(string(entry.contentID()), 0o600) // it is readable as it is
		default:
			_, err = c.add(dir, entry.name, "", true)
		}
		if err != nil && !nofollow.Absent(err) {
			return err
		}
	}
	return nil
}
