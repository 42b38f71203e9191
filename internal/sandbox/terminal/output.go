package terminal

import (
	"bytes"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

func (r *Relay) relayOutput(woken int) {
	defer close(r.outputDone)
	buf := make([]byte, 32<<10)
	for readable(time.Hour, woken, r.pty) != woken {
		if n, err := r.pass(buf); n <= 0 && !errors.Is(err, unix.EAGAIN) {
			return
		}
	}
	r.drain()
}

func (r *Relay) show(data []byte) {
	if n := min(len(data), len(r.echo)); bytes.Equal(data[:n], r.echo[:n]) {
		data, r.echo = data[n:], r.echo[n:]
	} else {
		r.echo = nil
	}
	if !r.MayCopy {
		data = r.clipboard.filter(data)
	}
	r.write(data)
}

// write drops what a terminal that has gone cannot take, so that the command is not held up.
func (r *Relay) write(data []byte) {
	for len(data) > 0 {
		n, err := unix.Write(r.out, data)
		if errors.Is(err, unix.EAGAIN) {
			time.Sleep(time.Millisecond)
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		data = data[max(n, 0):]
	}
}

// drain shows the output that is waiting.
func (r *Relay) drain() {
	buf := make([]byte, 4096)
	for left := maxDrain; left > 0; {
		n, _ := r.pass(buf)
		if n <= 0 {
			return
		}
		left -= n
	}
}

// pass shows one read of the pty, which never blocks.
func (r *Relay) pass(buf []byte) (int, error) {
	r.output.Lock()
	defer r.output.Unlock()
	for {
		n, err := unix.Read(r.pty, buf)
		if n > 0 {
			r.show(buf[:n])
			r.trackScreen(buf[:n])
			r.release()
		}
		if !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
