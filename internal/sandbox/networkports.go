package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"asb/internal/hint"
	"asb/internal/plan"
)

// attach opens the ports inside, before the command starts.
func (n *network) attach(inside ports) error {
	if n.shared {
		return nil
	}
	n.inside = inside
	close(n.attached)
	if n.plan.ProxyPort != 0 {
		listeners, err := inside.Listen(n.plan.ProxyPort)
		if err != nil {
			return fmt.Errorf("open the proxy's port inside the sandbox: %w", err)
		}
		n.serve(listeners, func(l net.Listener) { n.guardian.ServeProxy(l, "") })
	}
	n.watch.start()
	return errors.Join(n.openHostPorts(n.plan.HostPorts), n.watch.widen(nil, n.plan.PublishAuto))
}

// openHostPorts lets more ports of localhost inside reach the host's. One that is open already is
// left. A single port is held all the time, so it also serves what the host's table does not show,
// such as a port that the firewall redirects. A range follows that table.
func (n *network) openHostPorts(ports []uint16) error {
	if n.shared {
		return hint.With(
			errors.New("a running sandbox cannot be given more ports on macOS"),
			"start it with --host-port",
		)
	}
	var ranges []plan.PortRange
	for _, r := range plan.Ranges(ports) {
		if r.First != r.Last {
			ranges = append(ranges, r)
		} else if err := n.hold(r.First); err != nil {
			return err
		}
	}
	return n.watch.widen(ranges, false)
}

func (n *network) publishAuto() error {
	if n.shared {
		return errors.New("asb cannot publish ports automatically on macOS")
	}
	return n.watch.widen(nil, true)
}

func (n *network) hold(port uint16) error {
	if slices.ContainsFunc(n.published(), func(p plan.Port) bool { return p.Host == port || p.Inside == port }) {
		return bothKinds(port)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if slices.Contains(n.held, port) {
		return nil
	}
	listeners, err := n.inside.Listen(port)
	if err != nil {
		return fmt.Errorf("open host port %d inside the sandbox: %w", port, err)
	}
	n.held, n.listeners = append(n.held, port), append(n.listeners, listeners...)
	for _, l := range listeners {
		go n.guardian.ServeHostPort(l, port)
	}
	return nil
}

func bothKinds(port uint16) error {
	return hint.With(
		fmt.Errorf("cannot publish port %d and have it lead from the sandbox to the host", port),
		"a port is either published or a host port",
	)
}

// publishAtStart skips a port from a config that another of the project's sandboxes has.
func (n *network) publishAtStart() error {
	skipped := map[string][]uint16{}
	ranges := plan.Ranges(n.plan.HostPorts)
	for _, port := range n.plan.Publish {
		if slices.ContainsFunc(
			ranges,
			func(r plan.PortRange) bool { return r.First == r.Last && (r.Has(port.Host) || r.Has(port.Inside)) },
		) {
			return bothKinds(port.Inside)
		}
		err := n.publish([]plan.Port{port})
		if err == nil {
			continue
		}
		if !slices.Contains(n.plan.PublishOptional, port) || n.hooks.Holder(port.Host) == "" {
			return err
		}
		holder := n.hooks.Holder(port.Host)
		skipped[holder] = append(skipped[holder], port.Host)
	}
	for holder, ports := range skipped {
		n.hooks.Notify(
			hint.Notice{
				Text: fmt.Sprintf(
					"not publishing %s, which the project's sandbox %s has",
					strings.Trim(fmt.Sprint(plan.Ranges(ports)), "[]"),
					holder,
				),
			},
		)
	}
	return nil
}

// portHolder asks the other sandboxes once, and only when a port turns out to be taken.
func (s *Sandbox) portHolder() func(port uint16) string {
	holders := sync.OnceValue(func() map[uint16]string {
		found := map[uint16]string{}
		names, _ := Sweep(s.options.State, s.notify)
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == s.plan.Name }) {
			status, _ := Remote{s.options.State, name}.Status()
			for _, port := range status.Ports {
				if status.Project == s.plan.Project.Path {
					found[port.Host] = name
				}
			}
		}
		return found
	})
	return func(port uint16) string { return holders()[port] }
}

// publish opens all of the ports on the host's loopback, or none. One that is open already is left.
func (n *network) publish(wanted []plan.Port) error {
	if n.shared {
		return hint.With(errors.New("a running sandbox cannot be given more ports on macOS"), "start it with --publish")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var added []plan.Port
	var opened [][]net.Listener
	for _, port := range wanted {
		if slices.Contains(n.ports, port) || slices.Contains(added, port) {
			continue
		}
		if port.Host == port.Inside && n.forNow[port.Host] != nil { // from now on it stays
			n.ports, n.listeners = append(n.ports, port), append(n.listeners, n.forNow[port.Host]...)
			delete(n.forNow, port.Host)
			continue
		}
		listeners, err := n.bind(port)
		if err != nil {
			closeListeners(slices.Concat(opened...))
			return err
		}
		added, opened = append(added, port), append(opened, listeners)
	}
	for i, port := range added {
		n.lead(opened[i], port.Inside)
	}
	n.ports, n.listeners = append(n.ports, added...), append(n.listeners, slices.Concat(opened...)...)
	return nil
}

// forward publishes a port for a while, such as that of a login's callback.
func (n *network) forward(port uint16) (stop func(), err error) {
	same := plan.Port{Host: port, Inside: port}
	if n.shared || slices.Contains(n.published(), same) {
		return func() {}, nil
	}
	n.mu.Lock()
	listeners, err := n.bind(same)
	n.mu.Unlock()
	if err != nil {
		return nil, err
	}
	n.serve(listeners, func(l net.Listener) { n.lead([]net.Listener{l}, port) })
	return func() { closeListeners(listeners) }, nil
}

func (n *network) published() []plan.Port {
	n.mu.Lock()
	defer n.mu.Unlock()
	ports := slices.Clone(n.ports)
	for _, port := range slices.Sorted(maps.Keys(n.forNow)) {
		ports = append(ports, plan.Port{Host: port, Inside: port})
	}
	return ports
}

// spokenFor reports whether a listener at that port inside is asb's own, is published, or must not be.
func (n *network) spokenFor(port uint16) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.forNow[port] != nil || slices.Contains(n.held, port) || slices.Contains(n.kept, port) ||
		slices.ContainsFunc(n.ports, func(p plan.Port) bool { return p.Inside == port })
}

// publishForNow publishes a port until withdraw.
func (n *network) publishForNow(port uint16) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.forNow) >= maxAutoPorts {
		return fmt.Errorf(
			"cannot publish port %d: %d are published automatically, which is the limit",
			port,
			maxAutoPorts,
		)
	}
	listeners, err := n.bind(plan.Port{Host: port, Inside: port})
	if err == nil {
		n.forNow[port] = listeners
		n.lead(listeners, port)
	}
	return err
}

// withdraw closes the ports of publishForNow that are not listened on. Open connections go on.
func (n *network) withdraw(listening portSet) (some bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for port, listeners := range n.forNow {
		if !listening[port] {
			closeListeners(listeners)
			delete(n.forNow, port)
			some = true
		}
	}
	return some
}

// bind takes both loopback addresses, so that localhost cannot lead to another program. The caller holds n.mu.
func (n *network) bind(port plan.Port) ([]net.Listener, error) {
	if slices.Contains(n.held, port.Inside) || slices.Contains(n.held, port.Host) || port.Inside == n.plan.ProxyPort {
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
func (n *network) lead(listeners []net.Listener, port uint16) {
	for _, l := range listeners {
		go n.guardian.Publish(l, func(ctx context.Context) (net.Conn, error) {
			select {
			case <-n.attached:
				return n.inside.Dial(ctx, port)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
	}
}

// serve runs loop on each listener, and closes them with the network.
func (n *network) serve(listeners []net.Listener, loop func(net.Listener)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners = append(n.listeners, listeners...)
	for _, l := range listeners {
		go loop(l)
	}
}

func closeListeners(listeners []net.Listener) {
	for _, l := range listeners {
		l.Close()
	}
}
