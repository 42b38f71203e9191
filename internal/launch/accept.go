package launch

import (
	"os"

	"asb/internal/git/protect"
	"asb/internal/lend/exposure"
	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
	"asb/internal/sandbox"
)

// Held returns the project's quarantine and what it holds, with what a crashed sandbox left.
func (s *Site) Held() (quarantine.Dir, []*held.Item, error) {
	if err := s.Locate(); err != nil {
		return "", nil, err
	}
	if !s.DryRun {
		if _, err := sandbox.Sweep(s.State, s.Notify); err != nil {
			return "", nil, err
		}
	}
	return s.heldItems()
}

func (s *Site) heldItems() (quarantine.Dir, []*held.Item, error) {
	dir := quarantine.Dir(s.State.Project(s.Project.Path).Quarantine())
	list := held.NewList(dir, s.Project.Path)
	protect.AddHeld(list, os.Getenv("HOME"), exposure.Read(s.State))
	err := s.installs().AddHeld(list)
	return dir, list.Items(), err
}
