package ports

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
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

// publishAtStart skips a port from a config that another of the project's sandboxes has.
func (f *Forwarder) publishAtStart() error {
	skipped := map[string][]uint16{}
	ranges := plan.Ranges(f.plan.HostPorts)
	for _, port := range f.plan.Publish {
		clashes := func(r plan.PortRange) bool { return r.First == r.Last && (r.Has(port.Host) || r.Has(port.Inside)) }
		if slices.ContainsFunc(ranges, clashes) {
			return bothKinds(port.Inside)
		}
		err := f.Publish([]plan.Port{port})
		if err == nil {
			continue
		}
		if !slices.Contains(f.plan.PublishOptional, port) || f.hooks.Holder(port.Host) == "" {
			return err
		}
		holder := f.hooks.Holder(port.Host)
		skipped[holder] = append(skipped[holder], port.Host)
	}
	for holder, ports := range skipped {
		list := strings.Trim(fmt.Sprint(plan.Ranges(ports)), "[]")
		text := fmt.Sprintf("not publishing %s, which the project's sandbox %s has", list, holder)
		f.hooks.Notify(hint.Notice{Text: text})
	}
	return nil
}

// Publish opens all of the ports on the host's loopback, or none. One that is open already is left.
func (f *Forwarder) Publish(wanted []plan.Port) error {
	if f.shared {
		return hint.With(errors.New("a running sandbox cannot be given more ports on macOS"), "start it with --publish")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var added []plan.Port
	var opened [][]net.Listener
	for _, port := range wanted {
		if slices.Contains(f.ports, port) || slices.Contains(added, port) {
			continue
		}
		if port.Host == port.Inside && f.forNow[port.Host] != nil { // from now on it stays
			f.ports, f.listeners = append(f.ports, port), append(f.listeners, f.forNow[port.Host]...)
			delete(f.forNow, port.Host)
			continue
		}
		listeners, err := f.bind(port)
		if err != nil {
			closeListeners(slices.Concat(opened...))
			return err
		}
		added, opened = append(added, port), append(opened, listeners)
	}
	for i, port := range added {
		f.lead(opened[i], port.Inside)
	}
	f.ports, f.listeners = append(f.ports, added...), append(f.listeners, slices.Concat(opened...)...)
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

// Published returns the ports that lead in now.
func (f *Forwarder) Published() []plan.Port {
	f.mu.Lock()
	defer f.mu.Unlock()
	ports := slices.Clone(f.ports)
	for _, port := range slices.Sorted(maps.Keys(f.forNow)) {
		ports = append(ports, plan.Port{Host: port, Inside: port})
	}
	return ports
}

// spokenFor reports whether a listener at that port inside is asb's own, is published, or must not be.
func (f *Forwarder) spokenFor(port uint16) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.forNow[port] != nil || slices.Contains(f.held, port) || slices.Contains(f.kept, port) ||
		slices.ContainsFunc(f.ports, func(p plan.Port) bool { return p.Inside == port })
}

// publishForNow publishes a port until withdraw.
func (f *Forwarder) publishForNow(port uint16) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.forNow) >= maxAutoPorts {
		return fmt.Errorf("cannot publish port %d: %d are published automatically, which is the limit",
			port, maxAutoPorts)
	}
	listeners, err := f.bind(plan.Port{Host: port, Inside: port})
	if err == nil {
		f.forNow[port] = listeners
		f.lead(listeners, port)
	}
	return err
}

// withdraw closes the ports of publishForNow that are not listened on. Open connections go on.
func (f *Forwarder) withdraw(listening Set) (some bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for port, listeners := range f.forNow {
		if !listening[port] {
			closeListeners(listeners)
			delete(f.forNow, port)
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
	return hint.With(
		fmt.Errorf("cannot publish port %d: %w", port.Host, err),
		"choose another port on the host, as in %d:%d",
		otherPort(port.Host),
		port.Inside,
	)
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
