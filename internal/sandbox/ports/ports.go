// Package ports joins the sandbox's loopback to the host's, port by port. A published port leads in,
// and a host port leads out. All that leads out goes through the guardian, which admits only the
// ports that the user has named.
package ports

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"asb/guardian"
	"asb/internal/hint"
	"asb/internal/plan"
)

// A Loopback is the sandbox's.
type Loopback interface {
	Dial(ctx context.Context, port uint16) (net.Conn, error)
	Listen(port uint16) ([]net.Listener, error)
	// Listeners returns the TCP ports that are open on one side's loopback.
	Listeners(of Side) (Set, error)
	// Tap returns nil if refusals cannot be watched.
	Tap() Tap
}

// A Side is one of the two loopbacks.
type Side int

const (
	inSandbox Side = iota
	onHost
)

// A Set has true for each of its ports.
type Set = map[uint16]bool

// A Tap tells of the connections that the sandbox's loopback refuses.
type Tap interface {
	Wait() bool
	Take() Set
	Close()
}

// Hooks is what a Forwarder needs from the rest of asb.
type Hooks struct {
	Notify    func(hint.Notice)
	Changed   func() // the published ports have
	Siblings  Siblings
	LongLived bool
}

// A Forwarder holds one sandbox's listeners, on both sides.
type Forwarder struct {
	plan     plan.Network
	name     string
	hooks    Hooks
	kept     []uint16 // ports that asb never offers to publish
	shared   bool     // loopback is the host's own, so there is nothing to forward
	guardian *guardian.Guardian

	attached chan struct{} // closed when inside is set
	inside   Loopback
	watch    *watch

	mu        sync.Mutex
	ports     []plan.Port           // that the user has named
	open      map[plan.Port]opening // on the host, while a server listens inside
	held      []uint16              // the single host ports
	listeners []net.Listener
}

// Open checks the Plan's published ports. It comes before the sandbox, so a port in use stops the start.
func Open(p plan.Plan, g *guardian.Guardian, hooks Hooks) (*Forwarder, error) {
	f := &Forwarder{
		plan: p.Network, name: p.Name, hooks: hooks, kept: p.Agent.KeepPorts, shared: p.Platform == plan.Darwin,
		guardian: g, attached: make(chan struct{}), open: map[plan.Port]opening{},
	}
	f.watch = newWatch(f)
	if f.shared {
		f.ports = p.Network.Publish
		return f, nil
	}
	if err := f.publishAtStart(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close closes every listener.
func (f *Forwarder) Close() {
	f.watch.close()
	f.withdraw(nil)
	f.mu.Lock()
	defer f.mu.Unlock()
	closeListeners(f.listeners)
}

// Listening reports whether something in the sandbox listens at a TCP port. On macOS asb cannot tell.
func (f *Forwarder) Listening(port uint16) bool {
	select {
	case <-f.attached:
		open, _ := f.inside.Listeners(inSandbox)
		return open[port]
	default:
		return false
	}
}

// Attach opens the ports inside, before the command starts.
func (f *Forwarder) Attach(inside Loopback) error {
	if f.shared {
		return nil
	}
	f.inside = inside
	close(f.attached)
	if f.plan.ProxyPort != 0 {
		listeners, err := inside.Listen(f.plan.ProxyPort)
		if err != nil {
			return fmt.Errorf("open the proxy's port inside the sandbox: %w", err)
		}
		f.serve(listeners, func(l net.Listener) { f.guardian.ServeProxy(l, "") })
	}
	err := errors.Join(f.OpenHostPorts(f.plan.HostPorts), f.watch.widen(nil, f.plan.PublishAuto))
	f.watch.start()
	return err
}

// serve runs loop on each listener, and closes them with the network.
func (f *Forwarder) serve(listeners []net.Listener, loop func(net.Listener)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners = append(f.listeners, listeners...)
	for _, l := range listeners {
		go loop(l)
	}
}

func closeListeners(listeners []net.Listener) {
	for _, l := range listeners {
		l.Close()
	}
}
