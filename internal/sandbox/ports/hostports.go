package ports

import (
	"errors"
	"fmt"
	"slices"

	"asb/internal/hint"
	"asb/internal/plan"
)

// OpenHostPorts lets more ports of localhost inside reach the host's. One that is open already is
// left. A single port is held all the time, so it also serves what the host's table does not show,
// such as a port that the firewall redirects. A range follows that table.
func (f *Forwarder) OpenHostPorts(ports []uint16) error {
	if f.shared {
		return hint.With(errors.New("a running sandbox cannot be given more ports on macOS"),
			"start it with --host-port")
	}
	var ranges []plan.PortRange
	for _, r := range plan.Ranges(ports) {
		if r.First != r.Last {
			ranges = append(ranges, r)
		} else if err := f.hold(r.First); err != nil {
			return err
		}
	}
	return f.watch.widen(ranges, false)
}

func (f *Forwarder) hold(port uint16) error {
	if slices.ContainsFunc(f.Published(), func(p plan.Port) bool { return p.Host == port || p.Inside == port }) {
		return bothKinds(port)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Contains(f.held, port) {
		return nil
	}
	listeners, err := f.inside.Listen(port)
	if err != nil {
		return fmt.Errorf("open host port %d inside the sandbox: %w", port, err)
	}
	f.held, f.listeners = append(f.held, port), append(f.listeners, listeners...)
	for _, l := range listeners {
		go f.guardian.ServeHostPort(l, port)
	}
	return nil
}

func bothKinds(port uint16) error {
	return hint.With(fmt.Errorf("cannot publish port %d and have it lead from the sandbox to the host", port),
		"a port is either published or a host port")
}
