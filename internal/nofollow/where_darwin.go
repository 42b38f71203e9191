package nofollow

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func (d *Dir) kernelPath() (string, error) {
	var pinner runtime.Pinner // the call takes the buffer's address as a number
	defer pinner.Unpin()
	path := make([]byte, unix.PathMax)
	pinner.Pin(&path[0])
	_, err := unix.FcntlInt(uintptr(d.fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(&path[0]))))
	return unix.ByteSliceToString(path), err
}
