package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"asb/guardian/audit"
	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/terminal"
	"asb/internal/text"
	"asb/internal/wire"
)

const (
	maxQuery = 8 << 10
	// A question must fit on a small screen, or its beginning could be pushed out of sight.
	maxAsked, maxAskedBytes = 8, 600
)

// A Query comes from an asb inside. With no field set, it asks for the status.
type Query struct {
	Why       string        `json:"why,omitempty"` // a host, a whole path or a $variable
	LogsAfter *time.Time    `json:"logsAfter,omitempty"`
	Grants    config.Grants `json:"grants,omitempty"`
}

// A Reply answers a Query.
type Reply struct {
	Failure *wire.Failure `json:"failure,omitempty"`
	Why     Explanation   `json:"why,omitzero"`
	Logs    []audit.Entry `json:"logs,omitempty"`
	Status  Status        `json:"status,omitzero"`
}

// An Explanation is what `asb why` reports.
type Explanation struct {
	Subject  string   `json:"subject"`
	Kind     string   `json:"kind"`
	Allowed  bool     `json:"allowed"`
	Decision string   `json:"decision"`
	Reason   string   `json:"reason"`
	Notes    []string `json:"notes,omitempty"`
	Fix      string   `json:"fix,omitempty"`
}

// Ask puts a query to the asb outside.
func (h Here) Ask(q Query) (r Reply, err error) {
	conn, err := h.dial(plan.QuerySocket)
	if err != nil {
		return r, fmt.Errorf("reach asb outside the sandbox: %w", err)
	}
	defer conn.Close()
	_ = json.NewEncoder(conn).Encode(q) // the reply says why not
	if err := json.NewDecoder(conn).Decode(&r); err != nil {
		return r, fmt.Errorf("asb outside the sandbox did not answer: %w", err)
	}
	return r, r.Failure.Err()
}

// A petitioner bounds how much a sandbox can ask of the user.
type petitioner struct {
	waiting  sync.Mutex // held while a request is before the user
	rate     *rate.Limiter
	declined map[string]time.Time
}

// serveQueries takes one query at a time, so a flood waits in the kernel's backlog. Only the one
// request that is before the user has a goroutine.
func (s *Sandbox) serveQueries(listener net.Listener) {
	p := &petitioner{rate: rate.NewLimiter(rate.Every(urlInterval), urlBurst), declined: map[string]time.Time{}}
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		q, err := readQuery(conn)
		switch {
		case err != nil:
			reply(conn, Reply{}, err)
		case len(q.Grants) == 0:
			r, err := s.answer(q)
			reply(conn, r, err)
		case p.waiting.TryLock():
			go func() {
				err := s.petition(p, q.Grants)
				p.waiting.Unlock()
				reply(conn, Reply{}, err)
			}()
		default:
			reply(conn, Reply{}, errors.New("another request is waiting for the user's answer"))
		}
	}
}

// readQuery looks at nothing on the host, so its errors tell nothing of it.
func readQuery(r io.Reader) (q Query, err error) {
	if json.NewDecoder(io.LimitReader(r, maxQuery)).Decode(&q) != nil {
		return Query{}, fmt.Errorf("a query is JSON of at most %d bytes", maxQuery)
	}
	if len(q.Grants) > maxAsked || len(text.Safe(q.Grants.String())) > maxAskedBytes {
		return Query{}, fmt.Errorf("ask for at most %d things, in %d bytes, at a time", maxAsked, maxAskedBytes)
	}
	q.Grants, err = q.Grants.Clean("/")
	return q, err
}

func reply(conn net.Conn, r Reply, err error) {
	defer conn.Close()
	r.Failure = wire.Fail(err)
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_ = json.NewEncoder(conn).Encode(r)
}

// answer uses only what this sandbox holds in memory.
func (s *Sandbox) answer(q Query) (r Reply, err error) {
	switch {
	case q.Why != "":
		now, _ := s.current()
		r.Why, err = s.options.Decider.Explain(now, q.Why)
	case q.LogsAfter != nil:
		r.Logs = s.network.log.Recent(*q.LogsAfter)
	default:
		r.Status = *s.status()
	}
	return r, err
}

// petition grants what the user says yes to, and nothing else. The host is not looked at before
// that, and why a grant failed is for the user alone.
func (s *Sandbox) petition(p *petitioner, grants config.Grants) error {
	command := fmt.Sprintf("asb grant --name %s %s", s.plan.Name, grants)
	maps.DeleteFunc(p.declined, func(_ string, at time.Time) bool { return time.Since(at) > patience })
	_, declined := p.declined[command]
	switch {
	case len(s.users.all()) == 0:
		return hint.With(
			errors.New("there is no terminal to ask the user on"),
			"the user can run this outside: %s",
			command,
		)
	case declined:
		return errors.New("the user has just declined that")
	case !p.rate.Allow():
		return errors.New("too many requests: wait a while")
	}
	entry := audit.Entry{Kind: audit.Request, Dest: grants.String(), Action: policy.Deny, Reason: "the user declined"}
	defer func() { s.network.log.Add(entry) }()
	switch s.users.ask(context.Background(), s.question(grants)) {
	case 'n':
		p.declined[command] = time.Now()
		return errors.New(entry.Reason)
	case 0:
		p.declined[command], entry.Reason = time.Now(), "the user did not answer"
		return hint.With(errors.New(entry.Reason), "the user can run this outside: %s", command)
	}
	c, err := s.grant(GrantRequest{Grants: grants, Exact: true})
	if err != nil {
		s.notify(
			hint.Notice{Warning: true, Text: "not granted: " + err.Error(), Hint: strings.Join(hint.Of(err), "; ")},
		)
		entry.Reason = "the user agreed, but it could not be added"
		return hint.With(errors.New(entry.Reason), "to see why, the user can run this outside: %s", command)
	}
	s.notifyAll(c.Notices)
	entry.Action, entry.Reason = policy.Allow, "the user agreed"
	return nil
}

func (s *Sandbox) question(grants config.Grants) terminal.Question {
	meaning := map[string]string{
		config.GrantRead:     "read",
		config.GrantWrite:    "read and write",
		config.GrantShow:     "see the hidden files that match",
		config.GrantAllow:    "connect to",
		config.GrantHostPort: "connect to this machine's port",
		config.GrantPublish:  "publish the port",
	}
	lines := []string{s.plan.Name + " asks, for as long as it runs, to:"}
	for _, g := range grants {
		line := "  " + meaning[g.Flag] + " " + text.Quote(g.Value)
		if secret := s.options.Decider.SecretAt(g.Value); secret != "" {
			line += " (" + secret + ")"
		}
		lines = append(lines, line)
	}
	return terminal.Question{Lines: lines, Prompt: "grant it, [y]es or [n]o?", Keys: "yn"}
}
