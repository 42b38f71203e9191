package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"asb/guardian/policy"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/sandbox/terminal"
)

func (s *Sandbox) serveJoin(conn *controlConn, r request) error {
	if s.plan.Project.Transaction {
		return hint.With(
			fmt.Errorf("sandbox %s is an install, so what a command wrote there would be held or dropped", s.plan.Name),
			"wait for it, or choose another --name")
	}
	if now, err := os.Stat(s.plan.Project.Path); s.project != nil && (err != nil || !os.SameFile(now, s.project)) {
		return hint.With(
			fmt.Errorf("%s was moved or replaced, and sandbox %s still has the old directory", s.plan.Project.Path,
				s.plan.Name),
			"start it afresh: asb restart --name %s; or end it: asb stop --name %[1]s",
			s.plan.Name,
		)
	}
	start := s.template()
	own, err := s.reach.environment(s.options.Decider, r.Variables)
	if err != nil {
		return err
	}
	start.Args, start.Env = r.Args, own.Env
	if len(r.Args) == 0 {
		start.Args = []string{shellOf(start.Env)}
	}
	if err := s.commands.policy.Admit(start.Args); err != nil {
		return err
	}
	if fspath.Within(r.Dir, s.plan.Project.Path) {
		start.Dir = s.workingDir(r.Dir)
	}
	if err := s.lent.Join(); err != nil {
		return err
	}
	if r.Use.Strangers {
		if err := s.Seal(); err != nil {
			return err
		}
	}
	socket, err := s.openSession(r.Terminal, r.Use)
	if err != nil {
		return err
	}
	defer s.network.guardian.Join(cmp.Or(r.Sender, s.joinersAre()))()
	err = conn.Send(response{Start: &start, Terminal: s.plan.Terminal, Omitted: own.Variables.Omitted}, socket)
	socket.Close()
	if err == nil && r.Terminal {
		s.serveUser(conn)
	}
	for err == nil { // the client hangs up when its command has ended
		_, _, err = conn.Receive()
	}
	return nil
}

// joinersAre returns what a command of no known kind counts as. In an agent's sandbox it is the agent's.
func (s *Sandbox) joinersAre() policy.Sender {
	if s.plan.Network.Sender == policy.Agent {
		return policy.Agent
	}
	return policy.AnyCommand
}

func shellOf(env []string) string {
	for _, pair := range env {
		if shell, ok := strings.CutPrefix(pair, "SHELL="); ok && shell != "" {
			return shell
		}
	}
	return "/bin/sh"
}

// serveUser offers a joined terminal for questions and notices, until it hangs up.
func (s *Sandbox) serveUser(conn *controlConn) {
	keys := make(chan byte, 1)
	defer close(keys)
	defer s.users.add(&user{
		notify: func(n hint.Notice) { go func() { _ = conn.Send(response{Notice: &n}) }() },
		ask: func(ctx context.Context, q terminal.Question) byte {
			if conn.Send(response{Question: &q}) != nil {
				return 0
			}
			select {
			case key := <-keys:
				return key
			case <-ctx.Done():
				conn.Close() // or a late answer would be taken for the next question's
				return 0
			}
		},
	})()
	for {
		r, _, err := conn.Receive()
		if err != nil || r.Verb != verbAnswer {
			return
		}
		keys <- r.Key
	}
}
