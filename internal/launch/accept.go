package launch

import (
	"errors"
	"os"
	"slices"
	"strings"

	"asb/internal/git/protect"
	"asb/internal/hint"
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
	dir, err := quarantine.Of(s.State, s.Project.Path)
	list := held.NewList(dir, s.Project.Path)
	protect.AddHeld(list, os.Getenv("HOME"), exposure.Read(s.State))
	err = errors.Join(err, s.installs().AddHeld(list))
	return dir, list.Items(), err
}

// offer asks the user, if there is one, about the wanted items.
func (l *Launch) offer(wanted func(*held.Item) bool) {
	if !l.User.CanAsk() {
		return
	}
	dir, items, err := l.heldItems()
	items = slices.DeleteFunc(items, func(item *held.Item) bool { return !wanted(item) })
	if len(items) > 0 {
		err = errors.Join(err, l.User.Offer(dir, items))
	}
	if err != nil {
		l.Notify(hint.Notice{Warning: true, Text: err.Error(), Hint: strings.Join(hint.Of(err), "; or ")})
	}
}

// offerFiles is offer for the files that a command has just had held. It comes before a snapshot
// ends, so that an undo covers what is accepted.
func (l *Launch) offerFiles(paths []string) {
	if len(paths) > 0 && l.Locate() == nil {
		l.offer(func(item *held.Item) bool { return slices.Contains(paths, item.Path) })
	}
}
