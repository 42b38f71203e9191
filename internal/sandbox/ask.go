package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"asb/guardian"
	"asb/internal/config"
	"asb/internal/hint"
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
	key := s.users.Ask(ctx, terminal.Question{
		Lines:  []string{fmt.Sprintf("%s wants to connect to %s", s.plan.Name, dest)},
		Prompt: "allow it [o]nce, for this [r]un, always in this re[p]ository, [a]lways, or [n]o?",
		Keys:   "orpan",
	})
	switch key {
	case 'o':
		return guardian.Once
	case 'r':
		return guardian.ThisRun
	case 'a', 'p':
		layer := config.LayerUser
		if key == 'p' {
			layer = config.LayerLocal
		}
		if err := s.options.Remember(dest, layer); err != nil {
			s.notify(hint.Notice{Warning: true, Text: fmt.Sprintf("%s is allowed for this run only: %s", dest, err)})
			return guardian.ThisRun
		}
		return guardian.Always
	}
	return guardian.Deny
}
