package ports

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"asb/internal/hint"
	"asb/internal/plan"
)

const (
	lookInterval   = 250 * time.Millisecond
	followInterval = 50 * time.Millisecond // while a port waits to open or to close, and between two looks for refusals
	serverAge      = 2 * time.Second       // a listener that is gone sooner is taken for a test's
	maxAutoPorts   = 64
	maxPortNotices = 20
)

// A watch compares who listens inside with who listens on the host. It dials nothing, and all
// that it opens towards the host goes through the guardian, which admits the named ports alone.
type watch struct {
	*Forwarder
	tap Tap // nil if refusals are not watched

	looking    sync.Mutex
	ended      bool
	auto       bool
	ranges     []plan.PortRange
	mirrored   map[uint16][]net.Listener // ports of the ranges at which the host listens now
	toSiblings map[uint16][]net.Listener // ports that the project's other sandboxes offer
	since      map[uint16]time.Time      // of each server inside
	told       map[hint.Notice]bool
}

func newWatch(f *Forwarder) *watch {
	return &watch{
		Forwarder:  f,
		mirrored:   map[uint16][]net.Listener{},
		toSiblings: map[uint16][]net.Listener{},
		since:      map[uint16]time.Time{},
		told:       map[hint.Notice]bool{},
	}
}

// start comes before the command, so that its first connection is seen.
func (w *watch) start() {
	if w.plan.Enabled {
		w.tap = w.inside.Tap()
	}
	if len(w.hooks.Siblings.offered(w.name)) > 0 {
		w.look(nil)
	}
	go func() {
		for wait := followInterval; wait > 0; wait = w.look(nil) {
			time.Sleep(wait)
		}
	}()
	go func() {
		for w.tap != nil && w.tap.Wait() {
			w.look(w.tap)
			time.Sleep(followInterval)
		}
	}()
}

func (w *watch) close() {
	if w.tap != nil {
		w.look(w.tap)
		defer w.tap.Close()
	}
	w.looking.Lock()
	defer w.looking.Unlock()
	w.ended = true
	closeListeners(slices.Concat(slices.Collect(maps.Values(w.mirrored))...))
	closeListeners(slices.Concat(slices.Collect(maps.Values(w.toSiblings))...))
}

// widen adds ranges of host ports, or automatic publishing. Both need the kernel's tables.
func (w *watch) widen(ranges []plan.PortRange, auto bool) error {
	if len(ranges) == 0 && !auto {
		return nil
	}
	if _, err := w.inside.Listeners(onHost); err != nil {
		return hint.With(
			fmt.Errorf("cannot see which ports are listened on (it needs the kernel's tcp_diag module): %w", err),
			"name single ports",
		)
	}
	w.looking.Lock()
	w.ranges, w.auto = append(w.ranges, ranges...), w.auto || auto
	w.looking.Unlock()
	w.look(nil)
	return nil
}

// look catches up with both tables, or with a tap's refusals if it has any. It returns how soon to
// look again, or 0 at the end.
func (w *watch) look(from Tap) time.Duration {
	w.looking.Lock()
	defer w.looking.Unlock()
	var refused, host Set
	if from != nil {
		refused = from.Take()
	}
	if nothingNew := from != nil && len(refused) == 0; nothingNew || w.ended {
		return 0
	}
	inside, err := w.inside.Listeners(inSandbox)
	servers := w.serversAmong(inside)
	if err != nil { // with no table there are no hints, and each published port stays open
		inside = Set{}
		for _, port := range w.Published() {
			servers[port.Inside] = true
		}
	}
	w.followServers(servers)
	w.followSiblings(inside)
	if len(refused)+len(w.ranges) > 0 {
		host, _ = w.inside.Listeners(onHost)
	}
	for _, port := range w.Published() { // they lead back in
		delete(host, port.Host)
		delete(host, port.Inside)
	}
	w.mirror(host, inside)
	for port := range refused {
		if host[port] && !inside[port] && !w.named(port) {
			w.explainRefusal(port)
		}
	}
	if len(w.ranges)+len(w.toSiblings)+len(w.Published()) > 0 {
		return followInterval
	}
	return lookInterval
}

// serversAmong leaves out the listeners by which asb leads to the host or to another sandbox.
func (w *watch) serversAmong(inside Set) Set {
	servers := Set{}
	for port := range inside {
		if w.mirrored[port] == nil && w.toSiblings[port] == nil {
			servers[port] = true
		}
	}
	return servers
}

func (w *watch) named(port uint16) bool {
	return slices.ContainsFunc(w.ranges, func(r plan.PortRange) bool { return r.Has(port) })
}

// mirror listens inside at those ports of the ranges where the host does. The rest stay free for
// programs inside, and a port that one of them has already stays its own.
func (w *watch) mirror(host, inside Set) {
	for port, listeners := range w.mirrored {
		if !host[port] {
			closeListeners(listeners)
			delete(w.mirrored, port)
		}
	}
	for port := range host {
		if inside[port] || !w.named(port) || w.mirrored[port] != nil {
			continue
		}
		w.mirrored[port], _ = w.inside.Listen(port) // if a connection has the port, a later look gets it
		for _, l := range w.mirrored[port] {
			go w.guardian.ServeHostPort(l, port)
		}
	}
}

func (w *watch) explainRefusal(port uint16) {
	w.guardian.NoteClosedHostPort(port)
	if w.hooks.LongLived { // any other lists it at exit
		w.tell(hint.Notice{
			Text: fmt.Sprintf("localhost:%d was refused in %s; what listens there on the host is out of its reach",
				port, w.name),
			Hint: fmt.Sprintf("asb grant --name %s --host-port %d; to keep it: asb grant --save --host-port %[2]d",
				w.name, port),
			Warning: true,
		})
	}
}

// followServers publishes the servers inside, or hints at each once.
func (w *watch) followServers(inside Set) {
	maps.DeleteFunc(w.since, func(port uint16, _ time.Time) bool { return !inside[port] })
	if w.withdraw(inside) {
		w.hooks.Changed()
	}
	for _, port := range w.closed() {
		if inside[port.Inside] {
			w.publishServer(port)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(inside)) {
		if port >= plan.AutoBelow || w.spokenFor(port) {
			continue
		}
		since, known := w.since[port]
		switch {
		case w.auto:
			if w.publishServer(plan.Port{Host: port, Inside: port}) {
				w.tell(hint.Notice{Text: fmt.Sprintf("published localhost:%d", port)})
			}
		case !known:
			w.since[port] = time.Now()
		case time.Since(since) >= serverAge:
			w.tell(hint.Notice{
				Text: fmt.Sprintf("a server listens at port %d in the sandbox, where the host cannot reach it", port),
				Hint: fmt.Sprintf("asb publish --name %s %d; to keep it: asb grant --save --publish %[2]d",
					w.name, port),
			})
		}
	}
}

func (w *watch) publishServer(port plan.Port) bool {
	if err := w.take(port); err != nil {
		w.tell(hint.Notice{
			Text:    err.Error(),
			Hint:    fmt.Sprintf("asb publish --name %s %d:%d", w.name, otherPort(port.Host), port.Inside),
			Warning: true,
		})
		return false
	}
	w.hooks.Changed()
	return true
}

// tell gives a notice once. The command chooses how many there are, so they are bounded.
func (w *watch) tell(n hint.Notice) {
	if !w.told[n] && len(w.told) < maxPortNotices {
		w.told[n] = true
		w.hooks.Notify(n)
	}
}
