// Package stream relays TCP connections, and reads the host names that they show in passing.
package stream

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// A quiet connection holds two small buffers. A busy one borrows large ones, while there are any.
const (
	smallBuffer = 2 << 10
	largeBuffer = 1 << 20
	maxLarge    = 64
	loanLasts   = 500 * time.Millisecond
)

var large struct {
	pool sync.Pool
	lent atomic.Int32
}

// borrow returns nil if all are lent.
func borrow() *[largeBuffer]byte {
	if large.lent.Add(1) > maxLarge {
		large.lent.Add(-1)
		return nil
	}
	if buffer, ok := large.pool.Get().(*[largeBuffer]byte); ok {
		return buffer
	}
	return new([largeBuffer]byte)
}

func giveBack(buffer *[largeBuffer]byte) {
	large.pool.Put(buffer)
	large.lent.Add(-1)
}

// Relay copies both ways until both directions have ended, or ctx has. The end of one direction
// is passed on as a half-close; a failure resets both sides, so that it cannot pass for an end.
// up carries the client's bytes, and is nil for a plain copy. Relay closes both connections.
func Relay(ctx context.Context, client, server net.Conn, up func() error) {
	abort := func() { Reset(client); Reset(server) }
	defer context.AfterFunc(ctx, abort)()
	if up == nil {
		up = func() error { return Copy(server, client, -1) }
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if Copy(client, server, -1) != nil || CloseWrite(client) != nil {
			abort()
		}
	}()
	// A server may answer and hang up before it has read everything. Its answer is still delivered.
	if err := up(); err == nil {
		_ = CloseWrite(server)
	} else if errors.As(err, new(writeError)) {
		<-done
	} else {
		abort()
	}
	<-done
	client.Close()
	server.Close()
}

type writeError struct{ error }

func write(dst io.Writer, data []byte) error {
	if len(data) > 0 {
		if _, err := dst.Write(data); err != nil {
			return writeError{err}
		}
	}
	return nil
}

// Copy copies n bytes, or if n is negative all of them. It stops early, without error, at EOF.
func Copy(dst io.Writer, src net.Conn, n int64) error {
	small := make([]byte, smallBuffer)
	for n != 0 {
		moved, err := move(dst, src, small, &n)
		if err == nil && moved == len(small) && n != 0 {
			err = burst(dst, src, &n)
		}
		if err != nil {
			return ignore(err, io.EOF)
		}
	}
	return nil
}

// burst copies with a large buffer until the loan runs out. Reading straight into the TCP stack's chunks would
// save a copy, but is slower: the kernel sends a window update for each of those smaller reads.
func burst(dst io.Writer, src net.Conn, n *int64) (err error) {
	buffer := borrow()
	if buffer == nil {
		return nil
	}
	defer giveBack(buffer)
	if src.SetReadDeadline(time.Now().Add(loanLasts)) != nil {
		return nil
	}
	for err == nil && *n != 0 {
		_, err = move(dst, src, buffer[:], n)
	}
	_ = src.SetReadDeadline(time.Time{}) // if it is closed, the next read says so
	return ignore(err, os.ErrDeadlineExceeded)
}

func move(dst io.Writer, src io.Reader, buffer []byte, n *int64) (int, error) {
	if *n > 0 {
		buffer = buffer[:min(*n, int64(len(buffer)))]
	}
	moved, err := src.Read(buffer)
	if *n > 0 {
		*n -= int64(moved)
	}
	if err := write(dst, buffer[:moved]); err != nil {
		return moved, err
	}
	return moved, err
}

func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
