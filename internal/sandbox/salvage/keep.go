package salvage

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// The limits of what is kept of one command.
const (
	maxBytes   = 16 << 30 // a sparse file could otherwise fill the disk
	maxEntries = 1_000_000
	keepDays   = 30
)

// hostTmp is the one directory of the host's in which a file can arrive.
const hostTmp = "/tmp"

// A keeper copies what one command wrote to a directory of asb's, under its paths inside.
type keeper struct {
	*Salvage
	dir     *nofollow.Dir // made when it is first needed
	entries int
	bytes   int64
}

// take sees to the entry of from that is at path inside, and to all under it.
func (k *keeper) take(from *nofollow.Dir, name, path string) error {
	info, err := from.Lstat(name)
	switch {
	case err != nil || k.isPlanned(path):
		return err
	case len(path) > nofollow.MaxPath/2:
		return errors.New("a path is too long")
	case info.IsDir():
		return k.takeDir(from, name, path, info)
	case info.Changed < k.since:
		return nil
	case info.IsFile():
		return k.takeFile(from, name, path)
	case info.IsLink():
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return k.put(path, func(to *nofollow.Dir) error { return to.Symlink(target, name) })
	}
	return nil // a pipe or a socket holds nothing
}

func (k *keeper) takeDir(from *nofollow.Dir, name, path string, info nofollow.Info) (err error) {
	changed := info.Changed >= k.since
	if !changed && k.open(path).path == "/" {
		return nil // an image is too large to search
	}
	dir, err := from.Sub(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Names()
	// Tools leave empty directories in /tmp, which are nobody's work.
	asked := k.named[path] || filepath.Dir(path) != hostTmp
	if len(names) == 0 && changed && asked && !k.leadsToMount(path) {
		err = errors.Join(err, k.put(path, func(to *nofollow.Dir) error { return to.Mkdir(name, 0o755) }))
	}
	for _, name := range names {
		if failure := k.take(dir, name, filepath.Join(path, name)); err == nil {
			err = failure
		}
	}
	return err
}

func (k *keeper) takeFile(from *nofollow.Dir, name, path string) error {
	f, info, err := from.OpenFile(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if info.Size > maxBytes-k.bytes {
		return fmt.Errorf("the limit is %s", text.Size(maxBytes))
	}
	k.bytes += info.Size
	write := func(to *nofollow.Dir) error {
		return to.Put(name, false, func(out *os.File) error {
			_, err := io.Copy(out, io.NewSectionReader(f, 0, info.Size))
			modified := unix.NsecToTimeval(info.Modified)
			_ = unix.Futimes(int(out.Fd()), []unix.Timeval{modified, modified}) // the content is what counts
			return errors.Join(err, out.Chmod(fs.FileMode(info.Perm())))
		})
	}
	if k.mayArrive(path) && (deliver(write) == nil || hostHas(path, f, info.Size)) {
		return nil
	}
	return k.put(path, write)
}

// mayArrive is false in a run, which changes nothing on the host before the user has seen it.
func (k *keeper) mayArrive(path string) bool {
	project := k.Plan.Project
	inRun := project.Source != project.Path && !project.Transaction
	return k.Plan.Platform == plan.Linux && !inRun && k.named[path] && filepath.Dir(path) == hostTmp
}

func deliver(write func(to *nofollow.Dir) error) error {
	tmp, err := nofollow.OpenTree(hostTmp)
	if err != nil {
		return err
	}
	defer tmp.Close()
	tmp.Shared = true
	return write(tmp)
}

// hostHas reports whether the host's file at path is the same already, as when a command is repeated.
func hostHas(path string, f *os.File, size int64) bool {
	theirs, err := nofollow.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer theirs.Close()
	digest := func(f *os.File) []byte {
		sum := sha256.New()
		_, failure := io.Copy(sum, io.NewSectionReader(f, 0, size+1))
		err = errors.Join(err, failure)
		return sum.Sum(nil)
	}
	return bytes.Equal(digest(theirs), digest(f)) && err == nil
}

// put calls write with the directory in which the entry at path is kept.
func (k *keeper) put(path string, write func(to *nofollow.Dir) error) error {
	if k.entries == maxEntries {
		return fmt.Errorf("the limit is %d files", maxEntries)
	}
	if err := k.makeDir(); err != nil {
		return err
	}
	to, err := k.dir.MakeSub("."+filepath.Dir(path), 0o755)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := write(to); err != nil {
		return err
	}
	k.entries++
	return nil
}

// makeDir also removes what earlier commands left, once it is old.
func (k *keeper) makeDir() error {
	if k.dir != nil {
		return nil
	}
	all := k.State.Kept()
	if err := os.MkdirAll(all, 0o700); err != nil {
		return err
	}
	earlier, _ := os.ReadDir(all)
	for _, e := range earlier {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > keepDays*24*time.Hour {
			_ = nofollow.RemoveAll(filepath.Join(all, e.Name())) // or the next command does
		}
	}
	path, err := os.MkdirTemp(all, time.Now().Format("2006-01-02-"))
	if err == nil {
		k.dir, err = nofollow.OpenTree(path)
	}
	return err
}

func (k *keeper) tell(paths []string) hint.Notice {
	common := paths[0]
	for _, path := range paths[1:] {
		for common != "/" && !fspath.Within(path, common) {
			common = filepath.Dir(common)
		}
	}
	return hint.Notice{
		Text: "what the command wrote at " + text.Some(paths) + " is not on the host",
		Hint: fmt.Sprintf("it is kept for %d days at %s; to write on the host, share a directory with --rw",
			keepDays, text.Quote(k.dir.Path("."+common))),
	}
}
