package ports

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/plan"
)

// Siblings is how the sandboxes of one project reach each other's published ports. Each port that is open on
// the host has a file in Dir, named by the two numbers and the sandbox, which holds a lock on it. So a port of a
// sandbox that has crashed is no offer, and nothing else on the host is ever reached this way.
type Siblings struct {
	Dir     string // in asb's state
	Offers  bool   // the others reach this sandbox
	Reaches bool   // this sandbox reaches the others
	Dial    func(ctx context.Context, sandbox string, port uint16) (net.Conn, error)
}

// An offer is a port at which a sandbox answers.
type offer struct {
	plan.Port
	sandbox string
}

func (s Siblings) path(o offer) string {
	return filepath.Join(s.Dir, fmt.Sprint(o.Host, " ", o.Inside, " ", o.sandbox))
}

// offer lets the others reach a port until end is called.
func (s Siblings) offer(o offer) (end func(), err error) {
	if !s.Offers {
		return func() {}, nil
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return func() {}, err
	}
	// The caller has the port on the host, so any other file for it is left from a crash.
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), fmt.Sprint(o.Host, " ")) {
			_ = os.Remove(filepath.Join(s.Dir, entry.Name()))
		}
	}
	file, err := os.OpenFile(s.path(o), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return func() {}, err
	}
	return func() {
		_ = os.Remove(file.Name())
		file.Close()
	}, unix.Flock(int(file.Fd()), unix.LOCK_EX)
}

// offered returns what the other sandboxes offer now, by the port on the host.
func (s Siblings) offered(self string) map[uint16]offer {
	if !s.Reaches {
		return nil
	}
	offers := map[uint16]offer{}
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		var o offer
		_, err := fmt.Sscan(entry.Name(), &o.Host, &o.Inside, &o.sandbox)
		if err == nil && o.sandbox != self && isLocked(s.path(o)) {
			offers[o.Host] = o
		}
	}
	return offers
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil
}

// followSiblings listens inside at the ports that the others offer. A port that a program inside has
// already stays its own.
func (w *watch) followSiblings(inside Set) {
	siblings := w.hooks.Siblings
	offers := siblings.offered(w.name)
	for port, listeners := range w.toSiblings {
		if _, still := offers[port]; !still {
			closeListeners(listeners)
			delete(w.toSiblings, port)
			delete(inside, port)
		}
	}
	for port := range offers {
		if inside[port] || w.toSiblings[port] != nil {
			continue
		}
		listeners, err := w.inside.Listen(port)
		if err != nil { // a later look tries again
			continue
		}
		w.toSiblings[port], inside[port] = listeners, true
		for _, l := range listeners {
			go w.guardian.Publish(l, func(ctx context.Context) (net.Conn, error) {
				o, still := siblings.offered(w.name)[port] // the name may be another project's by now
				if !still {
					return nil, unix.ECONNREFUSED
				}
				return siblings.Dial(ctx, o.sandbox, o.Inside)
			})
		}
	}
}
