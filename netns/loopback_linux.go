package netns

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Listening returns the TCP ports that a client of loopback would find open, in the network
// namespace of diag, a NETLINK_SOCK_DIAG socket. It only reads the kernel's table of listeners,
// which costs far less than /proc/net/tcp.
func Listening(diag *os.File) (map[uint16]bool, error) {
	const stateListen, requestSize = 10, unix.SizeofNlMsghdr + 56
	ports, fd, buf := map[uint16]bool{}, int(diag.Fd()), make([]byte, 8<<10)
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := make([]byte, requestSize)
		_, _ = binary.Encode(
			request,
			binary.NativeEndian,
			unix.NlMsghdr{
				Len:   requestSize,
				Type:  unix.SOCK_DIAG_BY_FAMILY,
				Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
			},
		)
		request[16], request[17] = family, unix.IPPROTO_TCP
		binary.NativeEndian.PutUint32(request[20:], 1<<stateListen)
		_, err := unix.Write(fd, request)
		for done := false; !done && err == nil; {
			done, err = readListeners(fd, buf, ports)
		}
		if err != nil {
			return nil, err
		}
	}
	return ports, nil
}

func readListeners(fd int, buf []byte, ports map[uint16]bool) (done bool, err error) {
	n, err := unix.Read(fd, buf)
	if err != nil {
		return false, err
	}
	messages, err := syscall.ParseNetlinkMessage(buf[:n])
	for _, m := range messages {
		if m.Header.Type != unix.SOCK_DIAG_BY_FAMILY { // the end, with an error number
			errno := -int32(binary.NativeEndian.Uint32(m.Data))
			if errno != 0 {
				return true, unix.Errno(errno)
			}
			return true, nil
		}
		addr := netip.AddrFrom16([16]byte(m.Data[8:])).Unmap()
		if m.Data[0] == unix.AF_INET {
			addr = netip.AddrFrom4([4]byte(m.Data[8:]))
		}
		if addr.IsUnspecified() || addr == netip.IPv6Loopback() || addr == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
			ports[binary.BigEndian.Uint16(m.Data[4:])] = true
		}
	}
	return false, err
}

// A Tap tells of the connections that loopback refuses. It changes no packet, and the kernel
// passes it nothing but the resets that answer a SYN.
type Tap struct{ socket *os.File }

// NewTap takes over a non-blocking packet socket of type SOCK_DGRAM that receives nothing yet.
func NewTap(socket *os.File) (*Tap, error) {
	raw, err := bpf.Assemble(
		append(refusals(unix.ETH_P_IP, 9, 20), append(refusals(unix.ETH_P_IPV6, 6, 40), bpf.RetConstant{})...),
	)
	filter := make([]unix.SockFilter, len(raw))
	for i, in := range raw {
		filter[i] = unix.SockFilter{Code: in.Op, Jt: in.Jt, Jf: in.Jf, K: in.K}
	}
	err = errors.Join(err, control(socket, func(fd int) error {
		return errors.Join(
			unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
				&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}),
			unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_IGNORE_OUTGOING, 1), // or each packet would be cloned
			listen(fd, loopbackIndex),
		)
	}))
	if err != nil {
		socket.Close()
		return nil, err
	}
	return &Tap{socket}, nil
}

// refusals is a filter that keeps a refusal up to its source port, and otherwise goes on after itself.
func refusals(network, protocolAt, tcpAt uint32) []bpf.Instruction {
	const resetAndAck = 0x14
	return []bpf.Instruction{
		bpf.LoadExtension{Num: bpf.ExtProto},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: network, SkipTrue: 7},
		bpf.LoadAbsolute{Off: protocolAt, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: unix.IPPROTO_TCP, SkipTrue: 5},
		bpf.LoadAbsolute{Off: tcpAt + 13, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: resetAndAck, SkipTrue: 3},
		bpf.LoadAbsolute{Off: tcpAt + 4, Size: 4}, // only a closed port answers with sequence number 0
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: 0, SkipTrue: 1},
		bpf.RetConstant{Val: tcpAt + 2},
	}
}

// Wait returns true once there is a refusal to take, and false when the Tap is closed.
func (t *Tap) Wait() bool {
	raw, err := t.socket.SyscallConn()
	return err == nil && raw.Read(func(fd uintptr) bool {
		_, _, err := unix.Recvfrom(int(fd), nil, unix.MSG_PEEK)
		return !errors.Is(err, unix.EAGAIN)
	}) == nil
}

// Take returns the ports refused since the last call. The kernel drops those that its queue cannot hold.
func (t *Tap) Take() map[uint16]bool {
	const most = 1024
	ports, buf := map[uint16]bool{}, make([]byte, 64)
	_ = control(t.socket, func(fd int) error {
		for range most {
			n, err := unix.Read(fd, buf)
			if err != nil || n < 2 {
				break
			}
			ports[binary.BigEndian.Uint16(buf[n-2:])] = true
		}
		return nil
	})
	return ports
}

// Close does not wait for the kernel.
func (t *Tap) Close() { abandon(t.socket) }
