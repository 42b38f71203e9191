package nofollow

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// TempName is fixed, so that the next write in a directory removes what a killed one left.
// Writers to one directory must take turns, unless it is Shared.
const TempName = ".asb-apply.tmp"

// Tidy removes what a killed Put left in the directory.
func (d *Dir) Tidy() { _ = d.Unlink(TempName) }

// Put is asb's one atomic writer. It gives name the content that fill writes, whole or not at all.
// Unless replace is set it fails if name exists. Where the system can, the file has no name meanwhile.
func (d *Dir) Put(name string, replace bool, fill func(*os.File) error) error {
	f, link, err := d.createUnnamed()
	if err != nil {
		return d.putNamed(name, replace, fill)
	}
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	if !replace {
		return link(d, name)
	}
	return d.replace(name, link)
}

func (d *Dir) putNamed(name string, replace bool, fill func(*os.File) error) error {
	return d.swapIn(name, d, func(_ *Dir, temp string) error {
		f, err := d.Create(temp, 0o600)
		if err != nil {
			return err
		}
		if err := errors.Join(fill(f), f.Close()); err != nil {
			return err
		}
		if _, err := d.Lstat(name); err == nil && !replace {
			return d.fail("create", name, unix.EEXIST)
		}
		return nil
	})
}

// PutLink is Put for a symbolic link.
func (d *Dir) PutLink(name string, replace bool, target string) error {
	if !replace {
		return d.Symlink(target, name)
	}
	return d.replace(name, func(in *Dir, temp string) error { return in.Symlink(target, temp) })
}

func (d *Dir) replace(name string, create func(in *Dir, temp string) error) error {
	if d.Staging != nil {
		if err := d.swapIn(name, d.Staging, create); !errors.Is(err, unix.EXDEV) {
			return err
		}
	}
	return d.swapIn(name, d, create)
}

func (d *Dir) swapIn(name string, staging *Dir, create func(in *Dir, temp string) error) error {
	temp := TempName
	if staging.Shared {
		temp = ".asb-" + rand.Text()
	} else {
		staging.Tidy()
	}
	err := create(staging, temp)
	if err == nil && d.Replaceable && staging.exchange(temp, d, name) == nil {
		return staging.Unlink(temp)
	}
	if err == nil {
		err = staging.Rename(temp, d, name)
	}
	if err != nil {
		_ = staging.Unlink(temp)
	}
	return err
}

// Save replaces name with data, which is on the disk first.
func (d *Dir) Save(name string, data []byte, perm fs.FileMode) error {
	return d.Put(name, true, func(f *os.File) error { return errors.Join(fill(f, data, perm), f.Sync()) })
}

func fill(f *os.File, data []byte, perm fs.FileMode) error {
	_, err := f.Write(data)
	return errors.Join(err, f.Chmod(perm))
}

// PutHardLink makes name one more name of the file that from has as original, in one step.
func (d *Dir) PutHardLink(name string, from *Dir, original string) error {
	return d.replace(name, func(in *Dir, temp string) error {
		return d.fail("link", name, unix.Linkat(from.fd, original, in.fd, temp, 0))
	})
}

// Duplicate replaces the file name by a copy with the same content, permissions and modification
// time, in one step. Where the file system can, the two share their blocks. A file that is written
// meanwhile stays as it is, with an error.
func (d *Dir) Duplicate(name string) error {
	from, info, err := d.OpenFile(name)
	if err != nil {
		return err
	}
	defer from.Close()
	unchanged := func() error {
		now, err := d.Lstat(name)
		if err == nil && (now.Inode != info.Inode || now.Modified != info.Modified) {
			return d.fail("copy", name, errors.New("it is being changed"))
		}
		return err
	}
	clone := func(in *Dir, temp string) error { return cmp.Or(in.Clone(temp, from), unchanged()) }
	if runtime.GOOS == "darwin" && d.replace(name, clone) == nil {
		return nil
	}
	return d.Put(name, true, func(f *os.File) error {
		_, err := io.Copy(f, from) // on Linux that clones, if it can
		return errors.Join(err, f.Chmod(fs.FileMode(info.Perm())), setModified(f, info.Modified), unchanged())
	})
}
