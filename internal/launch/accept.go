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
func (l *Launch) Held() (quarantine.Dir, []*held.Item, error) {
	if err := l.Locate(); err != nil {
		return "", nil, err
	}
	if !l.DryRun {
		if _, err := sandbox.Sweep(l.State, l.User.Notice); err != nil {
			return "", nil, err
		}
	}
	dir := quarantine.Dir(l.State.Project(l.Project.Path).Quarantine())
	list := held.NewList(dir, l.Project.Path)
	protect.AddHeld(list, os.Getenv("HOME"), exposure.Read(l.State))
	return dir, list.Items(), nil
}
