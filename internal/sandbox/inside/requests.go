package inside

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"asb/guardian/audit"
	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/sandbox/terminal"
	"asb/internal/text"
)

// A petitioner bounds how much a sandbox can ask of the user.
type petitioner struct {
	waiting  sync.Mutex // held while a request is before the user
	rate     *rate.Limiter
	declined map[string]time.Time
}

// petition grants what the user says yes to, and nothing else. The host is not looked at before
// that, and why a grant failed is for the user alone.
func (s *Server) petition(p *petitioner, grants config.Grants) error {
	command := fmt.Sprintf("asb grant --name %s %s", s.Plan().Name, grants)
	maps.DeleteFunc(p.declined, func(_ string, at time.Time) bool { return time.Since(at) > terminal.Patience })
	_, declined := p.declined[command]
	switch {
	case !s.Users.Present():
		err := errors.New("there is no terminal to ask the user on")
		return hint.With(err, "the user can run this outside: %s", command)
	case declined:
		return errors.New("the user has just declined that")
	case !p.rate.Allow():
		return errors.New("too many requests: wait a while")
	}
	entry := audit.Entry{Kind: audit.Request, Dest: grants.String(), Action: policy.Deny, Reason: "the user declined"}
	defer func() { s.Log.Add(entry) }()
	switch s.Users.Ask(context.Background(), s.question(grants)) {
	case 'n':
		p.declined[command] = time.Now()
		return errors.New(entry.Reason)
	case 0:
		p.declined[command], entry.Reason = time.Now(), "the user did not answer"
		return hint.With(errors.New(entry.Reason), "the user can run this outside: %s", command)
	}
	c, err := s.Grant(grants)
	if err != nil {
		hints := strings.Join(hint.Of(err), "; ")
		s.Notify(hint.Notice{Warning: true, Text: "not granted: " + err.Error(), Hint: hints})
		entry.Reason = "the user agreed, but it could not be added"
		return hint.With(errors.New(entry.Reason), "to see why, the user can run this outside: %s", command)
	}
	for _, n := range c.Notices {
		s.Notify(n)
	}
	entry.Action, entry.Reason = policy.Allow, "the user agreed"
	return nil
}

func (s *Server) question(grants config.Grants) terminal.Question {
	meaning := map[string]string{
		config.GrantRead:     "read",
		config.GrantWrite:    "read and write",
		config.GrantShow:     "see the hidden files that match",
		config.GrantAllow:    "connect to",
		config.GrantHostPort: "connect to this machine's port",
		config.GrantPublish:  "publish the port",
	}
	lines := []string{s.Plan().Name + " asks, for as long as it runs, to:"}
	for _, g := range grants {
		line := "  " + meaning[g.Flag] + " " + text.Quote(g.Value)
		switch g.Flag {
		case config.GrantAllow:
			// A rule of the user's does more than connect: it takes the host out from under every limit.
			if h, err := rule.ParseHost(g.Value); err == nil && s.Plan().Network.Policy.Lifts(h) {
				line = "  upload anything, with any credential, to " + text.Quote(g.Value) + " (this lifts a limit)"
			}
		case config.GrantRead, config.GrantWrite, config.GrantShow:
			if danger := s.Knows.Danger(g.Value, g.Flag == config.GrantWrite); danger != "" {
				line += " (" + danger + ")"
			}
		}
		lines = append(lines, line)
		if g.Flag == config.GrantWrite {
			lines = append(lines,
				"    in place, with no review; asb undo works there only if it is a project of its own")
		}
	}
	return terminal.Question{Lines: lines, Prompt: "grant it, [y]es or [n]o?", Keys: "yn"}
}
