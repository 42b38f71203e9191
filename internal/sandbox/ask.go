package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"asb/guardian"
	"asb/guardian/broker"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/sandbox/inside"
	"asb/internal/sandbox/terminal"
)

// A user is a terminal that a command of this sandbox runs on.
type user struct {
	ask    func(context.Context, terminal.Question) byte
	notify func(hint.Notice) // for a joined terminal
	own    *terminal.Relay   // for the one that asb itself prints to
}

type users struct {
	mu     sync.Mutex
	list   []*user
	asking sync.Mutex
	paste  inside.PasteWindow
	noes   []time.Time // the latest uploads that the user declined
}

func (u *users) add(one *user) (remove func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.list = append(u.list, one)
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.list = slices.DeleteFunc(u.list, func(other *user) bool { return other == one })
	}
}

func (u *users) all() []*user {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.list)
}

// Present reports whether there is a terminal to ask on.
func (u *users) Present() bool { return len(u.all()) > 0 }

// Ask puts a question to the newest terminal. It returns 0 for no answer, or no terminal.
func (u *users) Ask(ctx context.Context, q terminal.Question) byte {
	u.asking.Lock()
	defer u.asking.Unlock()
	list := u.all()
	if len(list) == 0 {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, terminal.Patience)
	defer cancel()
	return list[len(list)-1].ask(ctx, q)
}

// maxNoes is how many uploads the user has to decline in a minute. A question holds the keyboard, so
// an endless row of them would keep Ctrl-C from the command.
const maxNoes = 5

func (u *users) declined() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.noes = append(u.noes[max(len(u.noes)-maxNoes+1, 0):], time.Now())
}

func (u *users) tired() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.noes) == maxNoes && time.Since(u.noes[0]) < time.Minute
}

func (s *Sandbox) notify(n hint.Notice) {
	var own *terminal.Relay
	for _, u := range s.users.all() {
		own = cmp.Or(own, u.own)
		if u.notify != nil {
			u.notify(n)
		}
	}
	own.Hold(func() { s.options.Notify(n) })
}

func (s *Sandbox) notifyAll(notices []hint.Notice) {
	for _, n := range notices {
		s.notify(n)
	}
}

func (s *Sandbox) askDestination(ctx context.Context, dest string) guardian.Answer {
	q := terminal.Question{
		Lines:  []string{fmt.Sprintf("%s wants to connect to %s", s.plan.Name, dest)},
		Prompt: "allow it [o]nce, for this [r]un, always in this re[p]ository, [a]lways, or [n]o?",
		Keys:   "orpan",
	}
	if h, err := rule.ParseHost(dest); err == nil && s.Plan().Network.Policy.Lifts(h) {
		q.Lines = append(q.Lines, "if you allow it always, anything can be uploaded to it, with any credential")
	}
	key := s.users.Ask(ctx, q)
	if key == 'a' {
		return s.remember(config.LayerUser, config.KeyAllow, dest)
	}
	return s.answer(key, config.KeyAllow, dest)
}

// askUpload shows all that a yes will cover.
func (s *Sandbox) askUpload(ctx context.Context, u broker.Upload) guardian.Answer {
	q := terminal.Question{
		Lines:  []string{s.plan.Name + " wants to upload:", "  " + u.String()},
		Prompt: "allow it [o]nce, for this [r]un, always in this [p]roject, or [n]o?",
		Keys:   "orpn",
	}
	if u.Repo != "" {
		q.Lines = append(q.Lines, string(u.Repo)+" is not one of the project's accepted remotes",
			"[t]rust it, and an agent can push branches, open pull requests and comment there unasked")
		q.Prompt, q.Keys = "allow it [o]nce, for this [r]un, always in this [p]roject, [t]rust, or [n]o?", "orptn"
	}
	if !s.users.Present() || s.users.tired() {
		return guardian.Deny
	}
	key := s.users.Ask(ctx, q)
	if key == 'n' || key == 0 {
		s.users.declined()
	}
	if key != 't' {
		return s.answer(key, config.KeyApproved, u.String())
	}
	answer := s.remember(config.LayerLocal, config.KeyPushTo, string(u.Repo))
	if err := s.reload(); err != nil {
		s.notify(hint.Notice{Warning: true, Text: "this sandbox keeps its old rules: " + err.Error()})
	}
	return answer
}

// answer takes the keys that both questions have. The list is where an answer for the project goes.
func (s *Sandbox) answer(key byte, list, value string) guardian.Answer {
	switch key {
	case 'o':
		return guardian.Once
	case 'r':
		return guardian.ThisRun
	case 'p':
		return s.remember(config.LayerLocal, list, value)
	}
	return guardian.Deny
}

func (s *Sandbox) remember(layer config.Layer, list, value string) guardian.Answer {
	if err := s.options.Remember(layer, list, value); err != nil {
		s.notify(hint.Notice{Warning: true, Text: fmt.Sprintf("%s is allowed for this run only: %s", value, err)})
		return guardian.ThisRun
	}
	return guardian.Always
}
