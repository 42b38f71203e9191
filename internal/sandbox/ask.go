package sandbox

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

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
