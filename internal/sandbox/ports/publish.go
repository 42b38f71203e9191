package ports

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"syscall"

	"asb/internal/hint"
	"asb/internal/plan"
)

// PublishAuto publishes each server that listens inside, for as long as it does.
func (f *Forwarder) PublishAuto() error {
	if f.shared {
		return errors.New("asb cannot publish ports automatically on macOS")
	}
	return f.watch.widen(nil, true)
}

// An opening is a published port while the host has it open.
type opening struct {
	listeners []net.Listener
	endOffer  func()
}

func (o opening) close() {
	o.endOffer() // first, as whoever takes the port next makes an offer of its own
	closeListeners(o.listeners)
}

// publishAtStart refuses a port that a flag names, if the host has it. One from a config may be for
// another of the project's commands.
func (f *Forwarder) publishAtStart() error {
	ranges := plan.Ranges(f.plan.HostPorts)
	for _, port := range f.plan.Publish {
		clashes := func(r plan.PortRange) bool { return r.First == r.Last && (r.Has(port.Host) || r.Has(port.Inside)) }
		if slices.ContainsFunc(ranges, clashes) {
			return bothKinds(port.Inside)
		}
		if !slices.Contains(f.plan.PublishOptional, port) {
			if err := f.checkFree(port); err != nil {
				return err
			}
		}
		f.ports = append(f.ports, port)
	}
	return nil
}

// checkFree says why a port could not be opened on the host now. The caller holds f.mu, once it can be contended.
func (f *Forwarder) checkFree(port plan.Port) error {
	if _, open := f.open[port]; open {
		return nil
	}
	if slices.ContainsFunc(f.ports, func(p plan.Port) bool { return p.Host == port.Host && p != port }) {
		return publishError(port, syscall.EADDRINUSE)
	}
	listeners, err := f.bind(port)
	closeListeners(listeners)
	return err
}

// Publish publishes all of the ports, or none. Each is open on the host while something inside listens.
func (f *Forwarder) Publish(wanted []plan.Port) error {
	if f.shared {
		return hint.With(errors.New("a running sandbox cannot be given more ports on macOS"), "start it with --publish")
	}
	err := f.declare(wanted)
	select {
	case <-f.attached:
		f.watch.look(nil)
	default:
	}
	return err
}

func (f *Forwarder) declare(wanted []plan.Port) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := len(f.ports)
	for _, port := range wanted {
		if slices.Contains(f.ports, port) {
			continue
		}
		if err := f.checkFree(port); err != nil {
			f.ports = f.ports[:before]
			return err
		}
		f.ports = append(f.ports, port)
	}
	return nil
}

// Forward publishes a port for a while, such as that of a login's callback.
func (f *Forwarder) Forward(port uint16) (stop func(), err error) {
	same := plan.Port{Host: port, Inside: port}
	if f.shared || slices.Contains(f.Published(), same) {
		return func() {}, nil
	}
	f.mu.Lock()
	listeners, err := f.bind(same)
	f.mu.Unlock()
	if err != nil {
		return nil, err
	}
	f.serve(listeners, func(l net.Listener) { f.lead([]net.Listener{l}, port) })
	return func() { closeListeners(listeners) }, nil
}

// Published returns the ports that lead in when something listens.
func (f *Forwarder) Published() []plan.Port {
	f.mu.Lock()
	defer f.mu.Unlock()
	ports := slices.Clone(f.ports)
	byNumber := func(a, b plan.Port) int { return int(a.Host) - int(b.Host) }
	for _, port := range slices.SortedFunc(maps.Keys(f.open), byNumber) {
		if !slices.Contains(f.ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// closed returns the ports that the user has named, and that the host does not have open.
func (f *Forwarder) closed() []plan.Port {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.ports), func(port plan.Port) bool {
		_, open := f.open[port]
		return open
	})
}

// spokenFor reports whether a listener at that port inside is asb's own, is published, or must not be.
func (f *Forwarder) spokenFor(port uint16) bool {
	published := slices.ContainsFunc(f.Published(), func(p plan.Port) bool { return p.Inside == port })
	f.mu.Lock()
	defer f.mu.Unlock()
	return published || slices.Contains(f.held, port) || slices.Contains(f.kept, port)
}

// take opens a port on the host and to the project's other sandboxes, until withdraw.
func (f *Forwarder) take(port plan.Port) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.ports, port) && f.automatic() >= maxAutoPorts {
		return fmt.Errorf("cannot publish port %d: %d are published automatically, which is the limit",
			port.Host, maxAutoPorts)
	}
	listeners, err := f.bind(port)
	if err != nil {
		return err
	}
	endOffer, err := f.hooks.Siblings.offer(offer{port, f.name})
	f.open[port] = opening{listeners, endOffer}
	f.lead(listeners, port.Inside)
	if err != nil {
		return fmt.Errorf("the project's other sandboxes cannot reach port %d: %w", port.Host, err)
	}
	return nil
}

func (f *Forwarder) automatic() (count int) {
	for port := range f.open {
		if !slices.Contains(f.ports, port) {
			count++
		}
	}
	return count
}

// withdraw closes the ports that are not listened on. Open connections go on.
func (f *Forwarder) withdraw(listening Set) (some bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for port, o := range f.open {
		if !listening[port.Inside] {
			o.close()
			delete(f.open, port)
			some = true
		}
	}
	return some
}

// bind takes both loopback addresses, so that localhost cannot lead to another program. The caller holds f.mu.
func (f *Forwarder) bind(port plan.Port) ([]net.Listener, error) {
	if slices.Contains(f.held, port.Inside) || slices.Contains(f.held, port.Host) || port.Inside == f.plan.ProxyPort {
		return nil, bothKinds(port.Inside)
	}
	number := strconv.Itoa(int(port.Host))
	v4, err := net.Listen("tcp", "127.0.0.1:"+number)
	if err != nil {
		return nil, publishError(port, err)
	}
	v6, err := net.Listen("tcp", "[::1]:"+number)
	switch {
	case err == nil:
		return []net.Listener{v4, v6}, nil
	case errors.Is(err, syscall.EADDRINUSE):
		v4.Close()
		return nil, publishError(port, err)
	}
	return []net.Listener{v4}, nil // the host has no IPv6
}

func publishError(port plan.Port, err error) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		err = errors.New("it is in use on the host")
	case errors.Is(err, syscall.EACCES):
		err = errors.New("the host keeps low ports for root")
	}
	return hint.With(fmt.Errorf("cannot publish port %d: %w", port.Host, err),
		"choose another port on the host, as in %d:%d", otherPort(port.Host), port.Inside)
}

func otherPort(taken uint16) uint16 { return taken%50000 + 10000 }

// lead sends the clients of listeners to a port inside. Early ones wait for the sandbox.
func (f *Forwarder) lead(listeners []net.Listener, port uint16) {
	for _, l := range listeners {
		go f.guardian.Publish(l, func(ctx context.Context) (net.Conn, error) {
			select {
			case <-f.attached:
				return f.inside.Dial(ctx, port)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
	}
}
