package protect

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
)

// events signals a change to any name that a scan has asked about. A scan asks before it reads, so
// no change falls between the two.
type events struct {
	changed chan struct{}
	fd      int
	file    *os.File // nil if the user has no inotify instance left
	watches map[watch]int
	missed  bool     // a directory of this scan is not watched
	wanted  sync.Map // a set of entryName
}

type watch struct {
	dir    string
	writes bool
}

type entryName struct {
	watch int
	name  string // empty for every name
}

func openEvents() *events {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	e := &events{changed: make(chan struct{}, 1), fd: fd, watches: map[watch]int{}}
	if err == nil {
		e.file = os.NewFile(uintptr(fd), "inotify")
		go e.read()
	}
	return e
}

// begin starts a scan. A path may be another directory by now.
func (e *events) begin() {
	if e != nil {
		clear(e.watches)
		e.missed = false
	}
}

// expect asks about a name in dir, and with writes about its content too.
func (e *events) expect(dir, name string, writes bool) {
	if e == nil || e.file == nil {
		return
	}
	wd, known := e.watches[watch{dir, writes}]
	if !known {
		const names = unix.IN_CREATE | unix.IN_MOVE | unix.IN_DELETE | unix.IN_ATTRIB
		mask := uint32(names | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_MASK_ADD)
		if writes {
			mask |= unix.IN_MODIFY | unix.IN_CLOSE_WRITE
		}
		var err error
		wd, err = unix.InotifyAddWatch(e.fd, dir, mask)
		if err != nil && !nofollow.Absent(err) && !errors.Is(err, unix.ENOTDIR) {
			e.missed = true
		}
		e.watches[watch{dir, writes}] = wd
	}
	if wd >= 0 {
		e.wanted.Store(entryName{wd, name}, nil)
	}
}

func (e *events) complete() bool { return e.file != nil && !e.missed }

func (e *events) read() {
	buf := make([]byte, 16<<10)
	for {
		n, err := e.file.Read(buf)
		if err != nil {
			return
		}
		for rest := buf[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			wd := int(int32(binary.NativeEndian.Uint32(rest)))
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			_, named := e.wanted.Load(entryName{wd, string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))})
			_, listed := e.wanted.Load(entryName{wd, ""})
			rest = rest[end:]
			overflow := wd < 0
			if (named || listed || overflow) && len(e.changed) == 0 {
				e.changed <- struct{}{}
			}
		}
	}
}

func (e *events) close() { _ = e.file.Close() }
