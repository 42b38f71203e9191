package sandbox

import (
	"time"

	"asb/internal/hint"
	"asb/internal/sandbox/salvage"
)

// An aftermath finds where a command has met something else than it would have outside.
type aftermath struct{ *Sandbox }

// beginSalvage holds open the places that a command may write in vain.
func (s aftermath) beginSalvage(c salvage.Command) *salvage.Salvage {
	box := salvage.Sandbox{Plan: s.Plan(), Root: s.backend.root(), Scratch: s.scratch, State: s.options.State}
	return salvage.Begin(box, c)
}

// salvageAtClose sees to the output of the sandbox's own command, once no process is left to change it.
func (s aftermath) salvageAtClose() {
	held := s.beginSalvage(salvage.Command{Args: s.plan.Command, Dir: s.plan.Dir, Began: time.Now(), First: true})
	s.onClose(func() { s.notifyAll(held.End(s.Plan())) })
}

// ofJoined returns what to tell of a joined command that has just ended.
func (s aftermath) ofJoined(r request) []hint.Notice {
	written := s.beginSalvage(salvage.Command{Args: r.Args, Dir: r.Dir, Began: r.Began}).End(s.Plan())
	return append(s.openedHidden(r.Args, r.Status), written...)
}

// tellAftermath returns what the sandbox has held. It is silent if that has ended, or if an older asb started it.
func (r Remote) tellAftermath(ended request, notify func(hint.Notice)) (held []string) {
	conn, resp, _, err := r.openNow(ended)
	if err != nil {
		return nil
	}
	conn.Close()
	for _, n := range resp.Notices {
		notify(n)
	}
	return resp.Held
}
