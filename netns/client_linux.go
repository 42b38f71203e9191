package netns

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/waiter"
)

// A client is the sandbox's side of a connection.
type client struct {
	*gonet.TCPConn
	ep                 *tcp.Endpoint
	receiving, sending direction
}

func newClient(queue *waiter.Queue, ep *tcp.Endpoint, large chan struct{}) *client {
	c := &client{TCPConn: gonet.NewTCPConn(queue, ep), ep: ep}
	c.receiving = direction{large: large, resize: c.ep.SocketOptions().SetReceiveBufferSize}
	c.sending = direction{large: large, resize: c.ep.SocketOptions().SetSendBufferSize}
	// Setting a size turns off netstack's own tuning, which knows no total.
	c.receiving.resize(smallBuffer, true)
	c.sending.resize(smallBuffer, true)
	return c
}

func (c *client) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.receiving.count(n)
	return n, standard(err)
}

func (c *client) Write(p []byte) (int, error) {
	c.sending.count(len(p))
	n, err := c.TCPConn.Write(p)
	return n, standard(err)
}

// standard turns gonet's own timeout into the one that net.Conn promises.
func standard(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Timeout() {
		op.Err = os.ErrDeadlineExceeded
	}
	return err
}

func (c *client) Close() error {
	err := c.TCPConn.Close()
	c.receiving.end(func() {})
	c.sending.end(c.ep.Wait) // what is unsent stays in the buffer
	return err
}

// SetLinger with 0 makes Close reset the connection.
func (c *client) SetLinger(seconds int) error {
	c.ep.SocketOptions().SetLinger(tcpip.LingerOption{Enabled: seconds >= 0, Timeout: time.Duration(seconds) * time.Second})
	return nil
}

// A direction earns a large buffer by carrying as much as it holds, if one is free.
type direction struct {
	large  chan struct{}
	resize func(size int64, notify bool)

	mu             sync.Mutex
	carried        int64
	holding, ended bool
}

func (d *direction) count(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.carried += int64(n); d.carried < largeBuffer || d.holding || d.ended {
		return
	}
	select {
	case d.large <- struct{}{}:
		d.holding = true
		d.resize(largeBuffer, true)
	default:
	}
}

// end gives a large buffer back once drained has returned.
func (d *direction) end(drained func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holding {
		go func() { drained(); <-d.large }()
	}
	d.holding, d.ended = false, true
}
