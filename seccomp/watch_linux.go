package seccomp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	libseccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"
)

const (
	maxExecBytes = 8 << 20 // the kernel's own limit on arguments is lower
	chunk        = 4096    // reads stop at page ends, as the next page may be unmapped
)

// lookups returns the calls that look a path up, and which of their arguments it is. The argument
// before it, if there is one, is the directory to start from.
func lookups() map[libseccomp.ScmpSyscall]int {
	calls := map[libseccomp.ScmpSyscall]int{}
	for at, names := range []string{
		"open stat lstat access readlink chdir",
		"openat openat2 newfstatat statx faccessat faccessat2 readlinkat",
	} {
		for name := range strings.FieldsSeq(names) {
			if nr, err := libseccomp.GetSyscallFromName(name); err == nil && nr >= 0 {
				calls[nr] = at
			}
		}
	}
	return calls
}

// Watch answers each execution until the sandbox's last process is gone. A process can change
// its arguments after they were read, so this guards against accidents and is no boundary.
//
// It tells looked, if there is one, of the absolute path in each call that it holds. Every lookup
// goes on unchanged, and none of the paths is touched, so the caller learns nothing of them.
//
// It must run in a process that starts none of the watched ones, or the two can deadlock.
func Watch(listener *os.File, admit func(pid int, path string, argv []string) bool, looked func(path string)) {
	defer listener.Close()
	calls := lookups()
	fd := libseccomp.ScmpFd(listener.Fd())
	// A signal can interrupt a call until it is received. From Linux 6.6 the kernel can switch to
	// this thread at once, which makes that moment as short as it gets.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for pending(int32(fd)) {
		request, err := libseccomp.NotifReceive(fd)
		if err != nil {
			continue // the caller was interrupted or killed
		}
		args := request.Data.Args
		at, lookup := calls[request.Data.Syscall]
		if request.Data.Syscall == unix.SYS_EXECVEAT {
			at = 1
		}
		reply := libseccomp.ScmpNotifResp{ID: request.ID, Flags: libseccomp.NotifRespFlagContinue}
		mem := memory{pid: int(request.Pid), budget: maxExecBytes}
		if lookup {
			mem.budget = unix.PathMax
		}
		path := mem.string(args[at])
		if looked != nil && path != "" {
			looked(absolute(mem.pid, args[:at], path))
		}
		if !lookup && !admit(mem.pid, path, mem.strings(args[at+1])) {
			reply = libseccomp.ScmpNotifResp{ID: request.ID, Error: int32(unix.EPERM)}
		}
		_ = libseccomp.NotifRespond(fd, &reply) // fails only if the caller has gone
	}
}

// absolute puts before path the directory that the call starts from: the one in dir, or else the current one.
func absolute(pid int, dir []uint64, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	link := "cwd"
	if len(dir) > 0 && int32(dir[0]) != unix.AT_FDCWD {
		link = fmt.Sprint("fd/", int32(dir[0]))
	}
	start, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, link))
	if !filepath.IsAbs(start) {
		return ""
	}
	return start + "/" + path
}

func pending(fd int32) bool {
	fds := []unix.PollFd{{Fd: fd, Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && fds[0].Revents&unix.POLLIN != 0
		}
	}
}

// memory reads another process. What cannot be read counts as the end.
type memory struct {
	pid, budget int
	base        uint64
	page        []byte
}

// at returns the bytes from addr to the end of its page.
func (m *memory) at(addr uint64) []byte {
	if base := addr &^ (chunk - 1); m.page == nil || base != m.base {
		page := make([]byte, chunk)
		_, err := unix.ProcessVMReadv(m.pid, []unix.Iovec{{Base: &page[0], Len: chunk}},
			[]unix.RemoteIovec{{Base: uintptr(base), Len: chunk}}, 0)
		if err != nil {
			return nil
		}
		m.base, m.page = base, page
	}
	return m.page[addr-m.base:]
}

func (m *memory) string(addr uint64) string {
	var s []byte
	for m.budget > 0 {
		part, _, ended := bytes.Cut(m.at(addr+uint64(len(s))), []byte{0})
		s = append(s, part...)
		m.budget -= len(part) + 8
		if ended || len(part) == 0 {
			break
		}
	}
	return string(s)
}

func (m *memory) strings(addr uint64) (argv []string) {
	for ; m.budget > 0; addr += 8 {
		pointer := m.at(addr)
		if len(pointer) < 8 || binary.NativeEndian.Uint64(pointer) == 0 {
			break
		}
		argv = append(argv, m.string(binary.NativeEndian.Uint64(pointer)))
	}
	return argv
}
