package netns

import (
	"errors"
	"math"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/waiter"
)

const probeAfter = 10 * time.Second

// A client is the sandbox's side of a connection.
type client struct {
	*gonet.TCPConn
	ep                 *tcp.Endpoint
	receiving, sending direction
}

func newClient(queue *waiter.Queue, ep *tcp.Endpoint, b *budget) *client {
	c := &client{TCPConn: gonet.NewTCPConn(queue, ep), ep: ep}
	c.receiving = direction{budget: b, resize: c.ep.SocketOptions().SetReceiveBufferSize}
	c.sending = direction{budget: b, resize: c.ep.SocketOptions().SetSendBufferSize}
	// Setting a size turns off netstack's own tuning, which knows no total.
	c.receiving.resize(leastBuffer, true)
	c.sending.resize(leastBuffer, true)
	probeWhenQuiet(ep)
	return c
}

// probeWhenQuiet finds a client that has gone. At the usual net.core.rmem_max a burst of resets
// overflows the link, and a reset is never sent again, but the kernel answers a probe with another.
func probeWhenQuiet(ep *tcp.Endpoint) {
	must(ep.SetSockOpt(new(tcpip.KeepaliveIdleOption(probeAfter))))
	must(ep.SetSockOpt(new(tcpip.KeepaliveIntervalOption(probeAfter))))
	must(ep.SetSockOptInt(tcpip.KeepaliveCountOption, math.MaxInt32)) // lost answers must not end a live one
	ep.SocketOptions().SetKeepAlive(true)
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
	c.ep.SocketOptions().
		SetLinger(tcpip.LingerOption{Enabled: seconds >= 0, Timeout: time.Duration(seconds) * time.Second})
	return nil
}

// A budget is the bytes that connections hold in buffers above the least.
type budget struct{ used atomic.Int64 }

// take adds to the use, unless that would pass limit.
func (b *budget) take(size, limit int64) bool {
	if b.used.Add(size) <= limit {
		return true
	}
	b.used.Add(-size)
	return false
}

// A direction earns larger buffers by what it carries, while the budget lasts.
type direction struct {
	budget *budget
	resize func(size int64, notify bool)

	mu            sync.Mutex
	carried, held int64
	ended         bool
}

func (d *direction) count(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.carried += int64(n)
	if d.carried >= leastBuffer/4 {
		d.grow(smallBuffer, sharedBuffers)
	}
	if d.carried >= largeBuffer {
		d.grow(largeBuffer, sharedBuffers/2) // a few streams must not leave all others at the least
	}
}

func (d *direction) grow(size, limit int64) {
	if !d.ended && size > d.held && d.budget.take(size-d.held, limit) {
		d.held = size
		d.resize(size, true)
	}
}

// end gives the buffer back once drained has returned.
func (d *direction) end(drained func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if held := d.held; held > 0 {
		go func() { drained(); d.budget.used.Add(-held) }()
	}
	d.held, d.ended = 0, true
}
