package wire

import (
	"errors"
	"iter"
	"net"
	"time"
)

// acceptPause follows an error, so that one which lasts does not spin.
const acceptPause = 50 * time.Millisecond

// Clients yields each connection to l. It guarantees to end only when l is closed: any other error,
// such as running out of descriptors, passes, and the clients wait in the kernel's backlog meanwhile.
func Clients(l net.Listener) iter.Seq[net.Conn] {
	return func(yield func(net.Conn) bool) {
		for {
			conn, err := l.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(acceptPause)
			case !yield(conn):
				return
			}
		}
	}
}
