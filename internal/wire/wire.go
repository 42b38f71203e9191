// Package wire carries typed messages, and open files with them, between asb's processes.
//
// A frame is a four-byte length and a gob. Gob, unlike JSON, keeps arguments and paths that are
// not valid UTF-8.
package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	maxFrame = 16 << 20 // above the kernel's limit on a command's arguments and environment
	maxFiles = 64       // above the streams and the pipes of a command
)

// A Conn sends values of type S and receives values of type R. Any goroutine may send; one receives.
type Conn[S, R any] struct {
	conn *net.UnixConn

	mu  sync.Mutex
	out bytes.Buffer
	enc *gob.Encoder
	in  bytes.Buffer
	dec *gob.Decoder
}

// New wraps a connected socket.
func New[S, R any](conn *net.UnixConn) *Conn[S, R] {
	c := &Conn[S, R]{conn: conn}
	c.enc, c.dec = gob.NewEncoder(&c.out), gob.NewDecoder(&c.in)
	return c
}

// FromFile wraps the socket f, and closes f.
func FromFile[S, R any](f *os.File) (*Conn[S, R], error) {
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	sock, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, errors.New("not a unix socket")
	}
	return New[S, R](sock), nil
}

// Pair returns the two ends of a new socket.
func Pair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot make them close-on-exec in one step
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("socketpair: %w", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

// Open returns a Conn, and its far end to hand to another process.
func Open[S, R any]() (*Conn[S, R], *os.File, error) {
	near, far, err := Pair()
	if err != nil {
		return nil, nil, err
	}
	conn, err := FromFile[S, R](near)
	if err != nil {
		far.Close()
		return nil, nil, err
	}
	return conn, far, nil
}

// Close hangs up.
func (c *Conn[S, R]) Close() error { return c.conn.Close() }

// CloseWrite tells the peer that nothing more will be sent.
func (c *Conn[S, R]) CloseWrite() error { return c.conn.CloseWrite() }

// Send sends a message with copies of files.
func (c *Conn[S, R]) Send(message S, files ...*os.File) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer runtime.KeepAlive(files)
	c.out.Reset()
	c.out.Write(make([]byte, 4))
	if err := c.enc.Encode(message); err != nil {
		return err
	}
	frame := c.out.Bytes()
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	rights, err := rightsOf(files)
	if err != nil {
		return err
	}
	n, _, err := c.conn.WriteMsgUnix(frame, rights, nil)
	if err == nil && n < len(frame) {
		_, err = c.conn.Write(frame[n:])
	}
	return err
}

// Receive waits for a message. The caller closes the files. It returns io.EOF after a hang-up.
func (c *Conn[S, R]) Receive() (message R, files []*os.File, err error) {
	head, oob := make([]byte, 4), make([]byte, unix.CmsgSpace(4*maxFiles))
	n, oobn, _, _, err := c.conn.ReadMsgUnix(head, oob)
	if errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) {
		return message, nil, io.EOF
	}
	if err != nil {
		return message, nil, err
	}
	files = filesOf(oob[:oobn])
	if err = c.readFrame(head, n); err == nil {
		err = c.dec.Decode(&message)
	}
	if err != nil {
		CloseAll(files)
		return message, nil, err
	}
	return message, files, nil
}

func (c *Conn[S, R]) readFrame(head []byte, have int) error {
	if _, err := io.ReadFull(c.conn, head[have:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(head)
	if size > maxFrame {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxFrame)
	}
	c.in.Reset()
	_, err := io.CopyN(&c.in, c.conn, int64(size))
	return err
}
