// Package home readies a private home for a sandbox. An earlier or a running sandbox may have put
// anything in it, so no link is followed, and a file or directory in the way is moved aside.
package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/store"
)

// A Home is a private home that is in use.
type Home struct {
	plan    plan.Home
	own     *Home // of an install, which only shares parts of this one
	lock    *os.File
	mode    *os.File // see keepModesApart
	lease   exposure.Lease
	logins  []*sharedFile
	stop    context.CancelFunc
	syncing sync.WaitGroup
	notices []hint.Notice

	started  bool
	hadLogin bool // the agent was logged in by then
}

// Prepare makes the home's mount points and links, carries in the user's settings and the agent's
// login, and records that the plan's writable directories are lent to a sandbox.
func Prepare(p plan.Plan) (*Home, error) {
	common, own := p.Home.Split()
	h := &Home{plan: common, stop: func() {}}
	if err := h.prepare(own, p.Lent, p.Platform); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the private home: %w", err), h.Close())
	}
	return h, nil
}

func (h *Home) prepare(own plan.Home, lent plan.Lent, platform plan.Platform) (err error) {
	if h.lease, err = exposure.Lend(store.Dir(lent.State), lent.Roots); err != nil {
		return err
	}
	// Two starts at once would each take the other's work for something in the way.
	turn, err := store.Lock(store.Dir(lent.State).HomesLock())
	if err != nil {
		return err
	}
	defer turn.Close()
	if err := h.makeRoots(); err != nil {
		return err
	}
	if err := h.makePoints(); err != nil {
		return err
	}
	if err := h.carryAll(); err != nil {
		return err
	}
	if err := h.startLogins(); err != nil {
		return err
	}
	if own.Source != "" {
		if h.own, err = prepareOwn(own); err != nil {
			return err
		}
	}
	if h.layered() && platform == plan.Darwin {
		return Fill(h.plan.Source, h.base())
	}
	return nil
}

func (h *Home) layered() bool { return h.plan.Layer.Base != "" }

// base returns the home that commands get when they work in place.
func (h *Home) base() string { return cmp.Or(h.plan.Layer.Base, h.plan.Source) }

// Notices returns what the user should know of Prepare's work.
func (h *Home) Notices() []hint.Notice { return h.notices }

// Close saves the agent's login and transcripts. Call it when the sandbox's last process is gone.
func (h *Home) Close() error {
	h.stop()
	h.syncing.Wait()
	h.saveTranscripts()
	err := errors.Join(h.endLogins(), h.lease.Close())
	h.logins, h.lease = nil, nil
	locks := []*os.File{h.lock, h.mode}
	if h.own != nil {
		h.notices, locks = append(h.notices, h.own.lostLogin()...), append(locks, h.own.lock)
	}
	for _, lock := range locks {
		if lock != nil {
			lock.Close()
		}
	}
	return err
}

// Remove deletes a repository's homes, given their directory in the state. It returns
// store.ErrLocked if a sandbox is using them.
func Remove(dir string) error {
	lock, err := lockDir(dir, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if errors.Is(err, unix.EWOULDBLOCK) {
		return store.ErrLocked
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	return nofollow.RemoveAll(dir)
}

func lockDir(dir string, how int) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), how); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (h *Home) makeRoots() (err error) {
	if dir := h.plan.Lock; dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if h.lock, err = lockDir(dir, unix.LOCK_SH); err != nil {
			return err
		}
		if format := store.HomesFormat(dir); kindOf(format) == 0 {
			if err := os.WriteFile(format, nil, 0o600); err != nil {
				return err
			}
		}
	}
	for _, root := range slices.Compact([]string{h.base(), h.plan.Source}) {
		if err := os.MkdirAll(root, 0o700); err != nil {
			return err
		}
		nofollow.Unlock(root, root)
		sweep(root, h.plan)
	}
	return nil
}

// move puts from at path, which lies in root.
func (h *Home) move(from, root, path string) error {
	if err := h.clear(root, path); err != nil {
		return err
	}
	nofollow.Unlock(from, from) // a directory must be writable to get another parent
	return nofollow.Rename(from, path)
}

func (h *Home) makePoints() error {
	for _, dir := range h.plan.Dirs {
		if err := h.makePoint(plan.Point{Path: dir.Path}); err != nil {
			return err
		}
	}
	for _, point := range h.plan.Points {
		if err := h.makePoint(point); err != nil {
			return err
		}
	}
	return nil
}

func (h *Home) makePoint(point plan.Point) error {
	root, path := h.plan.Source, filepath.Join(h.plan.Source, point.Path)
	switch {
	case point.Target != "":
		if target, _ := nofollow.Readlink(path); target == point.Target {
			return nil
		}
		if err := h.clear(root, path); err != nil {
			return err
		}
		return ignoreExist(nofollow.Symlink(point.Target, path))
	case !point.File:
		return h.makeDir(root, path)
	case kindOf(path) == unix.S_IFREG:
		return nil
	}
	if err := h.clear(root, path); err != nil {
		return err
	}
	f, err := nofollow.Open(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// kindOf returns the type bits of path, or 0.
func kindOf(path string) uint32 {
	st, _ := nofollow.Lstat(path)
	return st.Kind()
}

func (h *Home) makeDir(root, path string) error {
	if path == root || kindOf(path) == unix.S_IFDIR {
		return nil
	}
	if err := h.clear(root, path); err != nil {
		return err
	}
	return ignoreExist(nofollow.Mkdir(path, 0o700))
}

// clear makes path's directory, writable, and leaves nothing at path.
func (h *Home) clear(root, path string) error {
	dir := filepath.Dir(path)
	nofollow.Unlock(root, dir)
	if err := h.makeDir(root, dir); err != nil {
		return err
	}
	switch kindOf(path) {
	case 0:
		return nil
	case unix.S_IFLNK, whiteout:
		return nofollow.Remove(path)
	case unix.S_IFDIR:
		if entries, err := nofollow.ReadDir(path); err == nil && len(entries) == 0 {
			return nofollow.RemoveDir(path)
		}
	}
	return h.moveAside(path)
}

func (h *Home) moveAside(path string) error {
	aside := path + ".moved-" + strconv.FormatInt(time.Now().UnixNano(), 36)
	if err := nofollow.Rename(path, aside); err != nil {
		return err
	}
	h.notices = append(
		h.notices,
		hint.Notice{
			Text: fmt.Sprintf("%s in the private home was in the way, and is now %s", filepath.Base(path), aside),
		},
	)
	return nil
}

// ignoreExist allows for another sandbox that is starting in the same home.
func ignoreExist(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// write replaces the file at path, whatever is there.
func (h *Home) write(root, path, content string) error {
	if kindOf(path) == unix.S_IFREG {
		nofollow.Unlock(root, filepath.Dir(path))
	} else if err := h.clear(root, path); err != nil {
		return err
	}
	return nofollow.WriteFile(path, []byte(content), 0o600)
}
