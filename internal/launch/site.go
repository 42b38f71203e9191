package launch

import (
	"fmt"
	"runtime"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/shim"
	"asb/internal/store"
	"asb/internal/upgrade"
)

// A Site is where asb was called, and how. Launch, Records and Sandboxes each work from one.
type Site struct {
	Notify   func(hint.Notice)
	Flags    *config.Flags
	DryRun   bool
	Platform plan.Platform

	State   store.Dir    // set by Locate
	Project host.Project // set by Locate
}

// NewSite returns the Site of this process.
func NewSite(notify func(hint.Notice)) *Site {
	return &Site{Notify: notify, Platform: plan.Platform(runtime.GOOS)}
}

// Records returns what asb keeps of the project.
func (s *Site) Records() Records { return Records{s} }

// Sandboxes returns the sandboxes that run.
func (s *Site) Sandboxes() Sandboxes { return Sandboxes{s} }

// Locate finds the state directory and the project, and finishes an install there that was cut short.
func (s *Site) Locate() (err error) {
	if err := s.openState(); err != nil {
		return err
	}
	if s.Project.Path != "" {
		return nil
	}
	if s.Project, err = host.FindProject(s.State); err == nil && !s.DryRun {
		s.installs().Resume()
	}
	return err
}

func (s *Site) openState() (err error) {
	if s.State == "" {
		s.State, err = upgrade.Open()
	}
	if err != nil {
		return err
	}
	return shim.LeavePath(s.State) // or a secret's command or a pager could start another asb
}

func (s *Site) notef(format string, args ...any) {
	s.Notify(hint.Notice{Text: fmt.Sprintf(format, args...)})
}

func (s *Site) warnf(format string, args ...any) {
	s.Notify(hint.Notice{Text: fmt.Sprintf(format, args...), Warning: true})
}

// configSources says where the settings come from, for no command in particular.
func (s *Site) configSources() config.Sources { return s.Project.Sources(s.State, s.Flags) }
