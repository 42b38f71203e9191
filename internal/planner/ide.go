package planner

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"

	"asb/internal/agent"
	"asb/internal/plan"
)

// linkEditor shows one editor's lock file, for the life of this sandbox only. It returns the host's
// ports that are open, with the editor's.
func linkEditor(f frame, v *view, env *environment, e agent.Editor, ports []uint16) ([]uint16, error) {
	for _, other := range e.Others { // in view if the agent's state is shared
		v.hide(other, "the key to an editor that is not linked", "")
	}
	if e.Port == 0 {
		return ports, nil
	}
	const reason = "the link to your editor"
	lock, err := json.Marshal(e.Lock)
	path := filepath.Join(agent.EditorLocks, agent.LockName(e.Port))
	switch private := v.privateInHome(path); {
	case !f.onDarwin():
		v.generate(v.inHome(path), string(lock), 0o600, reason)
		if private {
			v.point(plan.Point{Path: path, File: true})
		}
	case private:
		v.carry(path, string(lock), reason)
	}
	env.pass(agent.EditorPortVariable, strconv.Itoa(int(e.Port)), reason)
	if !slices.Contains(ports, e.Port) {
		ports = append(slices.Clone(ports), e.Port)
	}
	return ports, err
}

// editorToFollow returns the editor whose port is open only for its sake.
func editorToFollow(e agent.Editor, opened []uint16) plan.Editor {
	if slices.Contains(opened, e.Port) {
		return plan.Editor{}
	}
	return plan.Editor{Port: e.Port, Pid: e.Pid, Lock: e.File}
}
