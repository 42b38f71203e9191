package nofollow

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Where returns the path that leads to the directory now, with no link in it. That is last unless the
// directory, or one above it, has been moved. It fails if the directory has been removed.
func (d *Dir) Where(last string) (string, error) {
	if d.isAt(last) {
		return last, nil
	}
	path, err := d.kernelPath()
	if err == nil && !d.isAt(path) {
		err = fs.ErrNotExist
	}
	return path, d.fail("find", ".", err)
}

func (d *Dir) isAt(path string) bool {
	there, err := anywhere().openDir(path, searchOnly)
	if err != nil {
		return false
	}
	defer there.Close()
	a, errA := d.file.Stat()
	b, errB := there.file.Stat()
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// FoldsCase reports whether the directory, whose entries are the sorted names, takes a name in
// another case for the same name.
func (d *Dir) FoldsCase(names []string) bool {
	for _, name := range names {
		other := OtherCase(name)
		if _, listed := slices.BinarySearch(names, other); !listed {
			_, err := d.Lstat(other)
			return err == nil
		}
	}
	return false
}

// OtherCase returns name with each ASCII letter in the other case.
func OtherCase(name string) string {
	var other strings.Builder
	for _, c := range []byte(name) {
		if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
			c ^= 0x20
		}
		other.WriteByte(c)
	}
	return other.String()
}

// FoldsCase is Dir.FoldsCase for the directory at path. One that cannot be read does not.
func FoldsCase(path string) bool {
	dir, err := OpenDir(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, _ := dir.Names()
	return dir.FoldsCase(names)
}
