package inside

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"

	"asb/guardian/audit"
	"asb/internal/config"
	"asb/internal/plan"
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
	Uncover   bool          `json:"uncover,omitempty"`
	Remove    []string      `json:"remove,omitempty"` // directories, by their whole paths
}

// A Reply answers a Query.
type Reply struct {
	Failure *wire.Failure   `json:"failure,omitempty"`
	Why     Explanation     `json:"why,omitzero"`
	Logs    []audit.Entry   `json:"logs,omitempty"`
	Status  json.RawMessage `json:"status,omitempty"` // as asb status --json prints it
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

// FinishRemoval asks that the directories among the arguments of rm go, with the hidden files in them.
func (h Here) FinishRemoval(args []string) error {
	err := errors.New("no directory is left")
	for _, arg := range args {
		if info, failure := os.Lstat(filepath.Clean(arg)); failure != nil || !info.IsDir() {
			continue
		}
		dir, _ := filepath.Abs(arg)
		dir, _ = filepath.EvalSymlinks(dir)
		if _, failure := h.Ask(Query{Remove: []string{dir}}); err != nil {
			err = failure
		}
	}
	return err
}

// ServeQueries takes one query at a time, so a flood waits in the kernel's backlog. Only the one
// request that is before the user has a goroutine.
func (s *Server) ServeQueries(listener net.Listener) {
	p := &petitioner{rate: rate.NewLimiter(rate.Every(userInterval), userBurst), declined: map[string]time.Time{}}
	for conn := range wire.Clients(listener) {
		_ = conn.SetDeadline(time.Now().Add(clientTimeout))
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
	_ = conn.SetDeadline(time.Now().Add(clientTimeout))
	_ = json.NewEncoder(conn).Encode(r)
}

// answer tells only what this sandbox holds in memory.
func (s *Server) answer(q Query) (r Reply, err error) {
	switch {
	case q.Why != "":
		r.Why, err = s.Knows.Explain(s.Plan(), q.Why)
	case q.Uncover:
		err = s.Uncover()
	case len(q.Remove) > 0:
		err = s.Remove(q.Remove)
	case q.LogsAfter != nil:
		r.Logs = s.Log.Recent(*q.LogsAfter)
	default:
		r.Status, err = json.Marshal(s.Status())
	}
	return r, err
}
