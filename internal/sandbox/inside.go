package sandbox

import (
	"cmp"
	"errors"
	"net"

	"asb/guardian/audit"
	"asb/guardian/policy"
	"asb/internal/plan"
	"asb/internal/sandbox/sshagent"
)

// serveInside answers on the sockets that commands can reach. Whatever arrives there is hostile.
func (s *Sandbox) serveInside() error {
	s.reach.plan, s.closers = s.plan, append(s.closers, s.endGrants)
	s.network.log.In(s.plan.Project.Path, s.started)
	err := errors.Join(s.serveAt(plan.OpenSocket, s.serveOpener), s.serveAt(plan.QuerySocket, s.serveQueries))
	if err == nil && s.plan.Clipboard {
		err = s.serveAt(plan.PasteSocket, s.serveClipboard)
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
