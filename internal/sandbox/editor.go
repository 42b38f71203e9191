package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// followEditor closes the editor's port for good once the editor has gone, since any program can then
// take it. It comes before each connection is judged.
func (s *Sandbox) followEditor() {
	e := s.plan.Agent.Editor
	if e.Port == 0 {
		return
	}
	if _, err := os.Lstat(e.Lock); !errors.Is(err, fs.ErrNotExist) && unix.Kill(e.Pid, 0) == nil {
		return
	}
	s.reach.Lock()
	defer s.reach.Unlock()
	now := &s.reach.plan
	if now.Agent.Editor.Port == 0 {
		return // it is closed, or the user has opened it since
	}
	ports := slices.DeleteFunc(slices.Clone(now.Network.HostPorts), func(port uint16) bool { return port == e.Port })
	now.Agent.Editor.Port, now.Network.HostPorts, now.Network.Policy.HostPorts = 0, ports, ports
	s.network.setRules(now.Network.Policy)
}
