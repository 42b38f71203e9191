package sandbox

import (
	"cmp"
	"errors"
	"net"

	"asb/guardian/audit"
	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/lend"
	"asb/internal/lend/quarantine"
	"asb/internal/plan"
	"asb/internal/sandbox/inside"
	"asb/internal/sandbox/sshagent"
)

// serveInside answers on the sockets that commands can reach. Whatever arrives there is hostile.
func (s *Sandbox) serveInside() error {
	s.reach.plan, s.closers = s.plan, append(s.closers, s.endGrants)
	s.network.log.In(s.plan.Project.Path, s.started)
	server := &inside.Server{
		State: s.options.State, Plan: s.Plan, Status: func() any { return s.status() }, Knows: s.options.Decider,
		Users: &s.users, Paste: &s.users.paste, Notify: s.notify,
		Log: s.network.log, Ports: s.network.ports, Stopping: s.stopping, Uncover: s.lent.Uncover,
		Remove: func(dirs []string) error {
			held := quarantine.Dir(s.options.State.Project(s.plan.Project.Path).Quarantine())
			return lend.FinishRemoval(s.Plan(), held, dirs, s.notify)
		},
		Grant: func(grants config.Grants) (plan.Change, error) {
			return s.grant(GrantRequest{Grants: grants, Exact: true})
		},
	}
	err := errors.Join(s.serveAt(plan.OpenSocket, server.ServeOpener), s.serveAt(plan.QuerySocket, server.ServeQueries))
	if err == nil && s.plan.Clipboard {
		err = s.serveAt(plan.PasteSocket, server.ServeClipboard)
	}
	if err != nil || !s.plan.SSH.Enabled {
		return err
	}
	return s.serveAt(s.plan.SSH.Socket, func(l net.Listener) { sshagent.Serve(l, s.plan.SSH, s.logKeyUse) })
}

func (s *Sandbox) serveAt(path string, serve func(net.Listener)) error {
	listener, err := s.backend.listenUnix(path)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, listener.Close)
	go serve(listener)
	return nil
}

func (s *Sandbox) logKeyUse(key string, allowed bool, reason string) {
	action := policy.Deny
	if allowed {
		action = policy.Allow
	}
	s.network.log.Add(audit.Entry{Kind: audit.SSHAgent, Dest: cmp.Or(key, "ssh-agent"), Action: action, Reason: reason})
}
