package protect

import (
	"bytes"
	"io/fs"

	"golang.org/x/sys/unix"

	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
)

// A role says what becomes of a control file that is new or has changed. The strictest comes first.
type role uint8

const (
	control    role = iota // it is moved out
	hook                   // likewise, once it can be run
	sharedHook             // in the work tree: it is named if git tracks it, and otherwise moved out at the end
	announced              // it is named
	pointer                // it stays, since the scan has been where it leads
)

// An entry is a control file as it was found.
type entry struct {
	Data   []byte
	Link   string
	Mode   uint32
	Stamp  string
	Fresh  bool // it could change again under the same Stamp
	Unread bool // too large, or closed
	Role   role
	Target string // where a pointer leads
	Dir    uint64 // of a repository's config: the inode of the git directory, by which a rename is known

	changed   int64
	inWriting bool // an index that has only just become unreadable
}

func readEntry(path string, st nofollow.Info, limit int64) (entry, error) {
	e := entry{Mode: st.Mode, Stamp: st.Stamp(), changed: st.Changed}
	var err error
	switch st.Kind() {
	case unix.S_IFLNK:
		e.Link, err = nofollow.Readlink(path)
	case unix.S_IFREG:
		e.Data, err = nofollow.ReadFile(path, limit)
	}
	e.Unread = err != nil
	return e, err
}

func (e entry) regular() bool { return e.Mode&unix.S_IFMT == unix.S_IFREG && !e.Unread }

func (e entry) equal(other entry) bool {
	const typeAndExec = unix.S_IFMT | 0o100
	if e.Unread || other.Unread {
		return e.Stamp == other.Stamp
	}
	return bytes.Equal(e.Data, other.Data) && e.Link == other.Link && e.Target == other.Target &&
		e.Mode&typeAndExec == other.Mode&typeAndExec
}

// unfinished reports whether the file may be half written, and is better left for a later look.
func (e entry) unfinished() bool {
	if e.Unread {
		return e.inWriting
	}
	cannotRunYet := e.Role == hook && e.Mode&0o100 == 0
	return e.regular() && (len(e.Data) == 0 || cannotRunYet)
}

func (e entry) file() quarantine.File {
	return quarantine.File{Data: e.Data, Link: e.Link, Mode: fs.FileMode(e.Mode & 0o777)}
}

// whole reports whether the entry holds all that it takes to write the file again.
func (e entry) whole() bool { return e.regular() || e.Link != "" }

func stampOf(path string) string {
	st, err := nofollow.Lstat(path)
	if err != nil {
		return ""
	}
	return st.Stamp()
}
