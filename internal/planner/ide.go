package planner

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"

	"asb/internal/host"
	"asb/internal/plan"
)

// editor opens one editor's port and shows its lock file, for the life of this sandbox only.
func (b *builder) editor() error {
	e := b.facts.Editor
	if b.Root.Building {
		return nil
	}
	for _, other := range e.Others { // in view if the agent's state is shared
		for path := range b.appearances(other) {
			b.guard(plan.Guard{Kind: plan.Hide, Path: path, Reason: "the key to an editor that is not linked"})
		}
	}
	if e.Port == 0 {
		return nil
	}
	const reason = "the link to your editor"
	lock, err := json.Marshal(e.Lock)
	file := plan.File{
		Path:    b.inHome(filepath.Join(host.EditorLocks, host.LockName(e.Port))),
		Content: string(lock),
		Mode:    0o600,
		Reason:  reason,
	}
	switch path, private := b.private(file.Path); {
	case b.Platform != plan.Darwin:
		b.Files = append(b.Files, file)
		if private {
			b.Home.Points = append(b.Home.Points, plan.Point{Path: path, File: true})
		}
	case private:
		b.carry(path, file.Content, reason)
	}
	b.pass(host.EditorPortVariable, strconv.Itoa(int(e.Port)), reason)
	if ports := &b.settings.Network.HostPorts; !slices.Contains(*ports, e.Port) {
		*ports = append(slices.Clone(*ports), e.Port)
	}
	return err
}
