package netns

import (
	"encoding/binary"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

const (
	vnetHeaderSize = 10
	linkHeaderSize = vnetHeaderSize + header.EthernetMinimumSize
)

// A wire carries IP packets over the far end's packet sockets.
type wire struct {
	socket, spare *os.File
	raw           syscall.RawConn // of socket
	cramped       bool            // the socket's queue is too short for uploads
	readers       sync.WaitGroup
	ringOnce      sync.Once
	stopped       atomic.Bool

	sending sync.Mutex
	head    [linkHeaderSize]byte
	iovecs  []unix.Iovec
}

func newWire(socket, spare *os.File) (*wire, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	w := &wire{socket: socket, spare: spare, raw: raw}
	copy(w.head[vnetHeaderSize:], sandboxMAC+gatewayMAC)
	return w, control(socket, func(fd int) error {
		size, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF)
		w.cramped = size < wantedQueue
		return err
	})
}

// start hands each packet from the sandbox to deliver, which takes ownership of it.
func (w *wire) start(deliver func(*buffer.View)) {
	w.readers.Go(func() {
		var frame *buffer.View
		_ = w.raw.Read(func(fd uintptr) bool {
			for !w.stopped.Load() {
				if frame == nil {
					frame = buffer.NewViewSize(frameSize)
				}
				n, errno := readFrame(fd, frame.AsSlice())
				switch {
				case errno != 0:
					return false
				case n <= linkHeaderSize:
				case n < frameSize/2: // a copy, or a queued byte would pin 64 KiB
					deliver(buffer.NewViewWithData(frame.AsSlice()[linkHeaderSize:n]))
				default:
					frame.CapLength(n)
					frame.TrimFront(linkHeaderSize)
					deliver(frame)
					frame = nil
				}
				if w.cramped && n > bulkFrame {
					w.ringOnce.Do(func() { w.readers.Go(func() { w.readRing(deliver) }) })
				}
			}
			return true
		})
	})
}

// readFrame never blocks, so it need not tell the scheduler.
func readFrame(fd uintptr, frame []byte) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&frame[0])), uintptr(len(frame)))
	return int(n), errno
}

// send writes one IP packet, whose first part holds at least the IP header. As on any link, a
// packet that cannot be sent is lost.
func (w *wire) send(parts ...[]byte) {
	w.sending.Lock()
	defer w.sending.Unlock()
	w.describe(parts[0])
	w.iovecs = appendIovec(w.iovecs[:0], w.head[:])
	for _, part := range parts {
		w.iovecs = appendIovec(w.iovecs, part)
	}
	_ = w.raw.Control(func(fd uintptr) {
		_, _, _ = unix.RawSyscall(unix.SYS_WRITEV, fd, uintptr(unsafe.Pointer(&w.iovecs[0])), uintptr(len(w.iovecs)))
	})
}

func appendIovec(iovecs []unix.Iovec, part []byte) []unix.Iovec {
	iovec := unix.Iovec{Base: unsafe.SliceData(part)}
	iovec.SetLen(len(part))
	return append(iovecs, iovec)
}

// describe fills in the link headers. A TCP checksum is marked as still to be computed, which
// the receiving kernel takes as proof that the packet never left the machine.
func (w *wire) describe(ip []byte) {
	etherType, size, transport := header.IPv4ProtocolNumber, header.IPv4MinimumSize, header.IPv4(ip).Protocol()
	if header.IPVersion(ip) == header.IPv6Version {
		etherType, size, transport = header.IPv6ProtocolNumber, header.IPv6MinimumSize, header.IPv6(ip).NextHeader()
	}
	binary.BigEndian.PutUint16(w.head[linkHeaderSize-2:], uint16(etherType))
	vnet := w.head[:vnetHeaderSize]
	clear(vnet)
	if transport == unix.IPPROTO_TCP {
		start := uint16(header.EthernetMinimumSize + size)
		vnet[0] = unix.VIRTIO_NET_HDR_F_NEEDS_CSUM
		binary.NativeEndian.PutUint16(vnet[2:], start+header.TCPMinimumSize) // the rest goes into pages
		binary.NativeEndian.PutUint16(vnet[6:], start)
		binary.NativeEndian.PutUint16(vnet[8:], header.TCPChecksumOffset)
	}
}

// stop returns once nothing more is delivered.
func (w *wire) stop() {
	w.stopped.Store(true)
	for _, f := range []*os.File{w.socket, w.spare} {
		_ = f.SetReadDeadline(time.Unix(1, 0))
	}
	w.readers.Wait()
}
