package sandbox

import (
	"errors"
	"fmt"

	"asb/internal/hint"
)

// Seal hides the ignored files with secrets, once an agent or a package manager is in the sandbox. They
// then stay hidden from every command. Where no guard can be added, it says so.
func (s *Sandbox) Seal() error {
	if s.options.Decider == nil {
		return nil
	}
	s.reach.Lock()
	s.reach.plan.Use.Strangers = true
	guards, notices, err := s.options.Decider.Seal(s.reach.plan)
	s.reach.Unlock()
	if err == nil && len(guards) > 0 {
		err = s.Guard(guards)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		text := fmt.Sprintf("the sandbox can read %s, which holds a secret: %v", guards[0].Path, err)
		const fix = "an agent or a package manager that starts now has it hidden"
		notices, err = []hint.Notice{{Warning: true, Text: text, Hint: fix}}, nil
	}
	if err == nil {
		s.notifyAll(notices)
	}
	return err
}
