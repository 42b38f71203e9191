package netns

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
	"gvisor.dev/gvisor/pkg/buffer"
)

// The usual net.core.rmem_max lets a socket queue six full frames, and uploads collapse.
// A ring has no such limit, but it takes 16 MiB and an RCU grace period during which its socket
// is deaf. So it is made on the spare socket, and only once the sandbox sends in bulk.
const (
	ringFrames = 256
	bulkFrame  = 16 << 10
)

// readRing takes over from the plain socket, which carries on if there is no memory for a ring.
func (w *wire) readRing(deliver func(*buffer.View)) {
	var ring []byte
	if control(w.spare, func(fd int) (err error) { ring, err = mapRing(fd); return err }) != nil {
		return
	}
	defer func() { _ = unix.Munmap(ring) }()
	raw, err := w.spare.SyscallConn()
	if err != nil || control(w.spare, func(fd int) error { return listen(fd, farIndex) }) != nil {
		return
	}
	_ = control(w.socket, deafen) // until now both receive, and TCP ignores the duplicates
	next := 0
	_ = raw.Read(func(uintptr) bool {
		for !w.stopped.Load() && takeFrame(ring[next*frameSize:][:frameSize], deliver) {
			next = (next + 1) % ringFrames
		}
		return w.stopped.Load()
	})
}

func mapRing(fd int) ([]byte, error) {
	if err := unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V2); err != nil {
		return nil, err
	}
	req := unix.TpacketReq{Block_size: frameSize, Block_nr: ringFrames, Frame_size: frameSize, Frame_nr: ringFrames}
	if err := unix.SetsockoptTpacketReq(fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &req); err != nil {
		return nil, err
	}
	return unix.Mmap(fd, 0, ringFrames*frameSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// takeFrame delivers the packet in a slot of the ring, if there is one, and frees the slot.
func takeFrame(slot []byte, deliver func(*buffer.View)) bool {
	h := (*unix.Tpacket2Hdr)(unsafe.Pointer(&slot[0]))
	if atomic.LoadUint32(&h.Status)&unix.TP_STATUS_USER == 0 {
		return false
	}
	if start, end := int(h.Net), int(h.Mac)+int(h.Snaplen); start < end && end <= len(slot) {
		deliver(buffer.NewViewWithData(slot[start:end]))
	}
	atomic.StoreUint32(&h.Status, unix.TP_STATUS_KERNEL)
	return true
}

func deafen(fd int) error {
	dropAll := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}
	return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
		&unix.SockFprog{Len: 1, Filter: &dropAll})
}
