package survey

import (
	"cmp"
	"hash/crc32"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

type fileID struct{ device, inode uint64 }

// identify returns what tells a file from every other, and how many names it has.
func identify(st *unix.Stat_t) (id fileID, names uint64) {
	return fileID{uint64(st.Dev), st.Ino}, uint64(st.Nlink) //nolint:unconvert // their sizes vary
}

// countNames makes f a HardLink if the file has another name, and a command could write it.
func (t *tree) countNames(f *finding, dir *nofollow.Dir, name string, z zone) {
	var st unix.Stat_t
	fd := int(dir.File().Fd())
	if unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return
	}
	id, names := identify(&st)
	t.samples.offer(f.rel, names, z)
	// A file's owner can always make it writable.
	if names > 1 && (int(st.Uid) == os.Geteuid() || unix.Faccessat(fd, name, unix.W_OK, 0) == nil) {
		f.kind, f.file, f.names = f.kind|HardLink, id, names
	}
}

// A name that is made in a root changes a directory's stamp. One that is made elsewhere for a file
// of the root, as by cp -al or a local clone, changes only that file. So a few files are looked at:
// in each zone, those of the lowest rank.
type samples []sample

type sample struct {
	rel   string
	names uint64
	zone  zone
}

// maxSamples is for each zone. The user's own files get four times as many.
const maxSamples = 16

func (s sample) rank() uint32 {
	rank := crc32.ChecksumIEEE([]byte(s.rel))
	if path.Ext(s.rel) == ".pack" { // one of them holds most of a repository
		return rank >> 16
	}
	return rank
}

func (all *samples) offer(rel string, names uint64, z zone) {
	if z == inGit && !strings.Contains("/"+rel, "/objects/") {
		return
	}
	s, most := sample{rel, names, z}, maxSamples
	if z == own {
		most *= 4
	}
	at, known := slices.BinarySearchFunc(*all, s, func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.zone, b.zone), cmp.Compare(a.rank(), b.rank()))
	})
	first, _ := slices.BinarySearchFunc(*all, z, func(a sample, z zone) int { return cmp.Compare(a.zone, z) })
	if known {
		(*all)[at] = s
	} else if at < first+most {
		*all = slices.Insert(*all, at, s)
	}
	if last := first + most; last < len(*all) && (*all)[last].zone == z {
		*all = slices.Delete(*all, last, last+1)
	}
}

// gainedName reports whether a sample has more names than it had, and drops those that are gone.
func (all *samples) gainedName(root int) (gained bool) {
	kept := (*all)[:0]
	for _, s := range *all {
		var st unix.Stat_t
		if unix.Fstatat(root, s.rel, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && nofollow.InfoOf(&st).IsFile() {
			_, names := identify(&st)
			gained, s.names = gained || names > s.names, names
			kept = append(kept, s)
		}
	}
	*all = kept
	return gained
}

// A Linked is a file that has a name outside the roots.
type Linked struct {
	Names     []string // those in the roots
	Inode     uint64
	Size      int64
	Installed bool // a package manager can put it back

	count   uint64 // of all its names
	changed time.Time
}

// Linked returns the files that dirs share with another place. It leaves a file that changes during
// the call to the next one, since its names cannot be counted meanwhile.
func (s *Survey) Linked(dirs []string) []*Linked {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.linked(dirs)) == 0 {
		return nil
	}
	// The other names may have come to directories that have no node.
	began := time.Now()
	for _, t := range s.all() {
		if t.Wants&HardLink != 0 {
			t.forget()
			t.refresh()
		}
	}
	return slices.DeleteFunc(s.linked(dirs), func(l *Linked) bool { return l.changed.After(began) })
}

func (s *Survey) linked(dirs []string) []*Linked {
	type seen struct {
		Linked
		tree *tree
		rel  string
	}
	files, met := map[fileID]*seen{}, map[string]bool{}
	for _, t := range s.all() {
		for _, n := range t.nodes {
			for _, f := range n.found {
				if f.kind&HardLink == 0 {
					continue
				}
				name := join(t.where(), f.rel)
				if met[name] || !fspath.WithinAny(name, dirs) {
					continue
				}
				if files[f.file] == nil {
					files[f.file] = &seen{Linked{Inode: f.file.inode, Installed: n.zone == installed}, t, f.rel}
				}
				file := files[f.file]
				file.Names, file.count = append(file.Names, name), max(file.count, f.names)
				met[name] = true
			}
		}
	}
	var linked []*Linked
	for _, file := range files {
		var st unix.Stat_t
		if uint64(len(file.Names)) < file.count &&
			unix.Fstatat(file.tree.fd, file.rel, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
			file.Size, file.changed = st.Size, time.Unix(st.Ctim.Unix())
			linked = append(linked, &file.Linked)
		}
	}
	slices.SortFunc(linked, func(a, b *Linked) int { return strings.Compare(a.Names[0], b.Names[0]) })
	return linked
}
