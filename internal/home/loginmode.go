package home

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/credential/login"
	"asb/internal/hint"
	"asb/internal/store"
)

const plainFix = "to let it have the real tokens, set agent.login: plain"

// keepModesApart guarantees that no sandbox whose login is brokered shares a home with one that
// has the real tokens. It runs under the lock on all homes, so no two look at once.
func (h *Home) keepModesApart() error {
	files := Logins(h.plan)
	if len(files) == 0 || (h.plan.Lock == "" && !h.plan.Named) {
		return nil
	}
	own, other := "brokered", "plain"
	if !files[0].Brokered {
		own, other = other, own
	}
	prefix := filepath.Join(cmp.Or(h.plan.Lock, filepath.Dir(files[0].Source)), store.Key(h.base())+".")
	probe, err := store.TryLock(prefix + other)
	if errors.Is(err, store.ErrLocked) {
		return hint.With(fmt.Errorf("a sandbox with agent.login: %s is using the agent's home", other),
			"end that one first, or give this one a home of its own: --home tmp")
	}
	if err != nil {
		return err
	}
	probe.Close()
	if h.mode, err = os.OpenFile(prefix+own, os.O_RDONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	return unix.Flock(int(h.mode.Fd()), unix.LOCK_SH)
}

// explain tells the user where a login is not kept outside as they would expect.
func (h *Home) explain(l *sharedFile) {
	if !l.Brokered {
		return
	}
	warn := func(fix, format string, args ...any) {
		h.notices = append(h.notices, hint.Notice{Warning: true, Text: fmt.Sprintf(format, args...), Hint: fix})
	}
	_ = fileOf(l.Login).Update(func(shared *login.Login) error { // the sync has reported any failure
		h.hadLogin = h.hadLogin || (shared.LoggedIn() && !h.started)
		unknown := shared.Unknown()
		switch {
		case len(unknown) == 0 || slices.Equal(unknown, l.told):
		case login.Known(l.Path):
			warn(plainFix, "asb does not know the form of the login in ~/%s, so the agent gets no usable %.200q",
				l.Path, strings.Join(unknown, ", "))
		case shared.FirstMention():
			h.notices = append(h.notices, hint.Notice{
				Text: fmt.Sprintf("asb cannot broker the login in ~/%s, so the agent's commands can read it", l.Path),
				Hint: "an API key in a variable stays outside; this one is kept as under agent.login: plain",
			})
		}
		l.told = unknown
		return nil
	})
	if l.replaced && h.hadLogin {
		warn("if that was not you, log in again: the agent would work under another's account",
			"the login in ~/%s was replaced inside", l.Path)
	}
}
