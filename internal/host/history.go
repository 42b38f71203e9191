package host

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/store"
)

// history knows which directories a sandbox could ever write, and when it last could. Each has a
// marker in the state, whose modification time is the end of its last sandbox.
type history struct {
	state   store.Dir
	markers map[string]bool
}

// stillOpen is how far ahead a marker is dated while its sandbox runs, and so after a crash.
const stillOpen = 10 * 365 * 24 * time.Hour

func marker(state store.Dir, root string) string { return state.Path("writable", store.Key(root)) }

func readHistory(state store.Dir) history {
	return history{state, map[string]bool{}}
}

// roots returns the directories above path that a sandbox could write, nearest first.
func (h history) roots(path string) []string {
	var roots []string
	for dir := range parents(path) {
		written, seen := h.markers[dir]
		if !seen {
			written = exists(marker(h.state, dir))
			h.markers[dir] = written
		}
		if written {
			roots = append(roots, dir)
		}
	}
	return roots
}

// mayHaveMade reports whether path is older than the end of a sandbox that could write there.
func (h history) mayHaveMade(path string) bool {
	for _, root := range h.roots(path) {
		if h.madeUnder(root, path) {
			return true
		}
	}
	return false
}

func (h history) madeUnder(root, path string) bool {
	info, err := os.Stat(marker(h.state, root))
	return err == nil && !born(path).After(info.ModTime())
}

// A Lease records that a sandbox can write some directories, until it is closed.
type Lease []*os.File

// Lend opens a Lease on roots. Later runs distrust the links and work trees made meanwhile.
func Lend(state store.Dir, roots []string) (Lease, error) {
	var lease Lease
	for _, root := range roots {
		f, err := openMarker(marker(state, root))
		if err != nil {
			return nil, errors.Join(err, lease.Close())
		}
		lease = append(lease, f)
	}
	return lease, nil
}

func openMarker(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Flock(int(f.Fd()), unix.LOCK_SH), os.Chtimes(path, time.Time{}, time.Now().Add(stillOpen))); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close dates the markers that no other sandbox holds.
func (l Lease) Close() error {
	var errs []error
	for _, f := range l {
		if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			// The kernel's own clock for files, which lags behind time.Now.
			errs = append(errs, unix.Utimes(f.Name(), nil))
		}
		errs = append(errs, f.Close())
	}
	return errors.Join(errs...)
}
