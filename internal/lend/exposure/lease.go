package exposure

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/store"
)

// A Lease records that a sandbox can write some directories, until it is closed.
type Lease []*os.File

// Lend opens a Lease on roots. Later runs distrust the links and work trees made meanwhile.
func Lend(state store.Dir, roots []string) (Lease, error) {
	if len(roots) == 0 {
		return nil, nil
	}
	markers := filepath.Dir(state.Lent(roots[0]))
	if err := os.MkdirAll(markers, 0o700); err != nil {
		return nil, err
	}
	now, err := tick(markers)
	if err != nil {
		return nil, err
	}
	var lease Lease
	for _, root := range roots {
		for _, file := range markerFiles(state, root) {
			f, err := openMarker(file, now)
			if err != nil {
				return nil, errors.Join(err, lease.Close())
			}
			lease = append(lease, f)
		}
	}
	return lease, nil
}

// WorkOn records that a sandbox works on a copy of project. Its work can arrive there at any later
// time, by an apply or a checkout, so the project is never trusted again.
func WorkOn(state store.Dir, project string) error {
	if len(Read(state).markersOf(project)) > 0 {
		return nil
	}
	lease, err := Lend(state, []string{project})
	return errors.Join(err, lease.Close())
}

// tick ends the present tick of the clock for files, so that no change time belongs both to a
// sandbox and to the user. It returns a time that all later changes are dated after.
func tick(markers string) (time.Time, error) {
	const patience = 25 * time.Millisecond // Linux ticks at least 100 times a second
	last, err := nofollow.Tick(markers, patience)
	if errors.Is(err, nofollow.ErrNoTick) {
		last, err = last.Add(-time.Nanosecond), nil // a tick too long to wait for is the sandbox's
	}
	if now := time.Now(); now.Before(last) {
		return now, err // the state is on a server whose clock is ahead
	}
	return last, err
}

// openMarker ends the quiet time at now.
func openMarker(path string, now time.Time) (*os.File, error) {
	since := time.Unix(0, 0)
	if info, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return nil, err
		}
		since = info.ModTime()
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(f.Fd()), unix.LOCK_SH)
	if err == nil && since.Before(now) {
		_, err = f.Write(
			binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(since.UnixNano())),
				uint64(now.UnixNano())),
		)
	}
	if err = errors.Join(err, os.Chtimes(path, time.Time{}, now.Add(stillOpen))); err != nil {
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
			errs = append(errs, prune(f), dateNow(f.Name()))
		}
		errs = append(errs, f.Close())
	}
	if len(l) > 0 {
		_, _ = tick(filepath.Dir(l[0].Name())) // a failure only distrusts the user's next change
	}
	return errors.Join(errs...)
}

// dateNow goes by the kernel's own clock for files, which lags behind time.Now.
func dateNow(marker string) error { return unix.Utimes(marker, nil) }

// Settle ends the lending of roots by a sandbox that crashed, unless another has them now.
func Settle(state store.Dir, roots []string) {
	for _, root := range roots {
		Read(state).markersOf(root)
	}
}

// settle describes a marker. One that is open and that no sandbox holds is first dated, as Close would have.
func settle(marker string) (fs.FileInfo, error) {
	info, err := os.Stat(marker)
	if err != nil || info.ModTime().Before(time.Now()) {
		return info, err
	}
	f, err := os.Open(marker)
	if err != nil {
		return info, nil
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || dateNow(marker) != nil {
		return info, nil
	}
	_, _ = tick(filepath.Dir(marker))
	return f.Stat()
}

// prune bounds a marker that is locked. It only drops quiet times, so what last changed in one of
// them counts as a sandbox's from then on, and never the other way round.
func prune(f *os.File) error {
	info, err := f.Stat()
	if err != nil || info.Size() <= maxPairs*pairSize {
		return err
	}
	data, err := os.ReadFile(f.Name())
	if err != nil {
		return err
	}
	pairs := slices.Collect(slices.Chunk(data[:len(data)/pairSize*pairSize], pairSize))
	length := func(pair []byte) uint64 { return binary.BigEndian.Uint64(pair[8:]) - binary.BigEndian.Uint64(pair) }
	older, newest := pairs[:len(pairs)-keptPairs], pairs[len(pairs)-keptPairs:]
	slices.SortFunc(older, func(a, b []byte) int { return cmp.Compare(length(b), length(a)) })
	// In place, as the lock is on this file; and emptied first, so that no reader sees old and new mixed.
	if err := f.Truncate(0); err != nil {
		return err
	}
	_, err = f.Write(slices.Concat(slices.Concat(older[:keptPairs], newest)...))
	return err
}
