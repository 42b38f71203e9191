package inside

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/sandbox/terminal"
	"asb/internal/wire"
)

const (
	maxURL       = 8 << 10
	loginTimeout = 10 * time.Minute
)

// Open hands a URL from inside a sandbox to the user. It is what xdg-open and $BROWSER do there.
func (h Here) Open(address string) error {
	conn, err := h.dial(plan.OpenSocket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, address) // the refusal says why not
	_ = conn.CloseWrite()
	if refusal, _ := io.ReadAll(conn); len(refusal) > 0 {
		return errors.New(string(refusal))
	}
	return nil
}

// ServeOpener takes one URL at a time, so a flood waits in the kernel's backlog.
func (s *Server) ServeOpener(listener net.Listener) {
	limit := rate.NewLimiter(rate.Every(userInterval), userBurst)
	var offered sync.Map // the callback ports that the user has been asked about
	for _, port := range s.Plan().Agent.Callbacks {
		go s.watchCallback(port, &offered, limit)
	}
	for conn := range wire.Clients(listener) {
		_ = conn.SetDeadline(time.Now().Add(clientTimeout))
		data, _ := io.ReadAll(io.LimitReader(conn, maxURL+1))
		target, err := parseLoginURL(string(data))
		if err == nil && !limit.Allow() {
			err = errors.New("too many URLs at once")
		}
		if err != nil {
			_, _ = io.WriteString(conn, err.Error())
		}
		conn.Close()
		if err == nil {
			ports := callbackPorts(target)
			for _, port := range ports {
				offered.Store(port, true)
			}
			s.offer(target.String(), ports)
		}
	}
}

// watchCallback is for an agent that only prints its login's URL. It offers the port each time that
// something begins to listen there, unless a URL for that port follows at once.
func (s *Server) watchCallback(port uint16, offered *sync.Map, limit *rate.Limiter) {
	for before := false; s.Plan().Platform != plan.Darwin; {
		select {
		case <-s.Stopping:
			return
		case <-time.After(time.Second):
		}
		now := s.Ports.Listening(port)
		_, asked := offered.Load(port)
		switch {
		case !now:
			offered.Delete(port)
		case before && !asked && !s.neverForwards(port) && limit.Allow():
			offered.Store(port, true)
			s.offer("", []uint16{port})
		}
		before = now
	}
}

func parseLoginURL(address string) (*url.URL, error) {
	if len(address) > maxURL {
		return nil, fmt.Errorf("the URL is longer than %d bytes", maxURL)
	}
	target, err := url.Parse(address)
	onTheWeb := err == nil && (target.Scheme == "http" || target.Scheme == "https")
	if !onTheWeb || target.Hostname() == "" || target.User != nil {
		return nil, errors.New("only http and https URLs, without a user name, can be opened from the sandbox")
	}
	return target, nil
}

// callbackPorts returns the loopback ports that a browser will come back to.
func callbackPorts(target *url.URL) (ports []uint16) {
	addresses := []string{target.String()}
	for _, values := range target.Query() {
		addresses = append(addresses, values...)
	}
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname()) {
			continue
		}
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err == nil && port > 0 {
			ports = append(ports, uint16(port))
		}
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	return ports[:min(len(ports), 2)]
}

// offer opens nothing, and forwards no port, without the user's word. The address may be empty.
func (s *Server) offer(address string, ports []uint16) {
	ports = slices.DeleteFunc(ports, s.neverForwards)
	q := terminal.Question{
		Lines:  []string{s.Plan().Name + " wants to open " + address},
		Prompt: "[o]pen it, open it [m]yself, or [n]o?",
		Keys:   "omn",
	}
	if address == "" {
		q = terminal.Question{
			Lines:  []string{s.Plan().Name + " waits for a browser's login"},
			Prompt: "let the browser call back, [y]es or [n]o?",
			Keys:   "yn",
		}
	}
	if !s.Users.Present() {
		notice := hint.Notice{Warning: true, Text: q.Lines[0]}
		if len(ports) > 0 {
			notice.Hint = fmt.Sprintf("to let the browser call back: asb publish --name %s %d", s.Plan().Name, ports[0])
		}
		s.Notify(notice)
		return
	}
	for _, port := range ports {
		line := fmt.Sprintf("port %d of this machine will lead into the sandbox while the login lasts", port)
		q.Lines = append(q.Lines, line)
	}
	key := s.Users.Ask(context.Background(), q)
	if key == 0 || key == 'n' {
		return
	}
	var errs []error
	for _, port := range ports {
		errs = append(errs, s.forwardCallback(port))
	}
	if key == 'o' {
		errs = append(errs, s.openBrowser(address))
	}
	if err := errors.Join(errs...); err != nil {
		s.Notify(hint.Notice{Warning: true, Text: err.Error()})
	}
}

func (s *Server) neverForwards(port uint16) bool {
	for _, published := range s.Ports.Published() {
		if published.Host == port {
			return true
		}
	}
	now := s.Plan()
	return slices.Contains(now.Network.HostPorts, port) || slices.Contains(now.Agent.KeepPorts, port)
}

// forwardCallback forwards a port until the program that listened there has stopped.
func (s *Server) forwardCallback(port uint16) error {
	stop, err := s.Ports.Forward(port)
	if err != nil {
		return err
	}
	go func() {
		defer stop()
		seen := s.Ports.Listening(port)
		for deadline := time.Now().Add(loginTimeout); time.Now().Before(deadline); {
			select {
			case <-s.Stopping:
				return
			case <-time.After(time.Second):
			}
			now := s.Ports.Listening(port)
			if seen && !now {
				return
			}
			seen = now
		}
	}()
	return nil
}

// openBrowser passes over a program that a sandbox could have written, as PATH may lead into a
// project.
func (s *Server) openBrowser(address string) error {
	now := s.Plan()
	history := exposure.Read(s.State, now.Lent.Roots...)
	preferred, _, _ := strings.Cut(os.Getenv("BROWSER"), ":")
	for _, name := range []string{preferred, "xdg-open", "/usr/bin/xdg-open", "/usr/bin/open", "wslview"} {
		cmd, err := history.Command(name, address)
		if err != nil {
			continue
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := cmd.Start(); err != nil {
			return fmt.Errorf("start the browser: %w", err)
		}
		go func() { _ = cmd.Wait() }()
		return nil
	}
	return errors.New("found no browser: open the URL yourself")
}
