package lend

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/git"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// A privateCopy is mounted over a file that the host loads unasked. A change to the copy is then the
// sandbox's, and one to the file is the user's. The copy follows the file, and a change to it that
// leaves what runs the same goes to the file.
type privateCopy struct {
	Inside string          // the path at which commands see it
	Source string          // in the scratch directory
	Base   quarantine.File // what both had when they were last the same
	Held   quarantine.File // the last change that was held
	Inode  uint64          // of the host's file
	// Gap is set once the host has replaced its file. That takes the mount away for a moment, in which
	// a command may have opened the new one.
	Gap bool
	// Fetches marks git's FETCH_HEAD. With the sandbox kept from it, it says what the host has fetched.
	Fetches bool
}

func (c *privateCopy) guard() plan.Guard {
	return plan.Guard{Kind: plan.Copy, Path: c.Inside, Target: c.Source}
}

const (
	maxFetched   = 256     // commits
	maxFetchHead = 1 << 20 // bytes
)

// follow brings each copy and its file together, as far as they may be. With ended, it holds the
// rest. It drops a copy whose file has gone, so that whatever comes there is new.
func (l *lookout) follow(ended bool) {
	for _, path := range slices.Sorted(maps.Keys(l.Copies)) {
		c := l.Copies[path]
		info, _ := nofollow.Lstat(path)
		onHost, err := quarantine.Read(path, maxLoaded)
		if !info.IsFile() || err != nil {
			l.holdCopy(path, c)
			l.dropped = append(l.dropped, c.guard())
			delete(l.Copies, path)
			continue
		}
		c.Gap, c.Inode = c.Gap || info.Inode != c.Inode, info.Inode
		if onHost.Equal(c.Base) {
			err = l.takeFromCopy(path, c, ended)
		} else {
			err = l.takeFromHost(path, c, onHost)
		}
		if err != nil && ended {
			l.warn(fmt.Sprintf("%s is not the same inside as outside: %v", l.short(path), err), "")
		}
	}
}

func (l *lookout) takeFromHost(path string, c *privateCopy, onHost quarantine.File) error {
	switch {
	case c.Fetches && !c.Gap:
		l.Fetched = append(git.ParseFetchHead(onHost.Data), l.Fetched...)
		l.Fetched = l.Fetched[:min(len(l.Fetched), maxFetched)]
	case c.Gap && l.runs(path, onHost) != l.runs(path, c.Base):
		l.replaced = append(l.replaced, path)
	}
	if inside, _ := quarantine.Read(c.Source, maxLoaded); !inside.Equal(onHost) {
		l.holdCopy(path, c) // the user's edit wins
		if err := overwrite(c.Source, onHost); err != nil {
			return err
		}
	}
	c.Base = onHost
	return nil
}

func (l *lookout) takeFromCopy(path string, c *privateCopy, ended bool) error {
	now := time.Now()
	info, _ := nofollow.Lstat(c.Source)
	inside, err := quarantine.Read(c.Source, maxLoaded)
	halfWritten := info.Fresh(now) || len(inside.Data) == 0
	if err != nil || inside.Equal(c.Base) || (halfWritten && !ended) {
		return err
	}
	runsTheSame := l.runs(path, inside) == l.runs(path, c.Base)
	switch {
	case c.Fetches && !ended:
		return nil
	case c.Fetches: // as a new file, so that no other sandbox's asb takes it for the host's
		c.Base, c.Gap = inside, true
		return inside.Write(path)
	case !runsTheSame && !ended:
		return nil
	case !runsTheSame && !l.committed(path, inside):
		l.holdCopy(path, c)
		return nil
	}
	c.Base, l.passed = inside, append(l.passed, path)
	return overwrite(path, inside)
}

// runs returns what a file with that content has for Runs.
func (l *lookout) runs(path string, f quarantine.File) string {
	return sum(hostrun.Unasked(l.inTable(path), f.Data), f.Mode)
}

func (l *lookout) committed(path string, f quarantine.File) bool {
	commits := newHostCommits(&l.loan)
	defer commits.close()
	return commits.have(path, f)
}

// holdCopy holds what the sandbox has made of a copy, unless that is held already.
func (l *lookout) holdCopy(path string, c *privateCopy) {
	inside, err := quarantine.Read(c.Source, maxLoaded)
	known := inside.Equal(c.Base) || (c.Held.Mode != 0 && inside.Equal(c.Held))
	if c.Fetches || (err == nil && known) {
		return
	}
	if err == nil {
		err = quarantine.Dir(l.Quarantine).Hold(path, inside)
	}
	if err != nil {
		l.warn(fmt.Sprintf("the sandbox's change to %s could not be kept: %v", l.short(path), err), "")
		return
	}
	c.Held, l.held = inside, append(l.held, path)
}

// overwrite writes in place. A rename would take away the mounts that sandboxes have on the file.
func overwrite(path string, content quarantine.File) error {
	if err := nofollow.Chmod(path, uint32(content.Mode|0o200)); err != nil {
		return err
	}
	f, err := nofollow.Open(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(content.Data, 0)
	if err == nil {
		err = f.Truncate(int64(len(content.Data)))
	}
	return errors.Join(err, f.Chmod(content.Mode), f.Close())
}

// newCopy makes the copy of path in dir.
func newCopy(dir, path, inside string, limit int64) (*privateCopy, error) {
	info, err := nofollow.Lstat(path)
	if err != nil || !info.IsFile() {
		return nil, errors.Join(err, errors.New("not a regular file"))
	}
	base, err := quarantine.Read(path, limit)
	if err != nil {
		return nil, err
	}
	c := &privateCopy{Inside: inside, Source: filepath.Join(dir, rand.Text()), Base: base, Inode: info.Inode}
	if err := base.Write(c.Source); err != nil {
		return nil, err
	}
	return c, os.Chtimes(c.Source, time.Time{}, time.Unix(0, info.Modified))
}
