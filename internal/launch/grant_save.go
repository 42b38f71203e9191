package launch

import (
	"fmt"
	"slices"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/sandbox"
	"asb/internal/text"
)

// Save keeps grants for the project, or for that of the sandbox with the name given, and hands them to the
// project's running sandboxes. It returns the file, and the sandboxes that took them.
func (s Sandboxes) Save(name string, grants config.Grants) (file string, took []string, err error) {
	running, err := s.List()
	if err != nil {
		return "", nil, err
	}
	if i := slices.IndexFunc(running, func(status sandbox.Status) bool { return status.Name == name }); i >= 0 {
		s.Project = host.ProjectAt(running[i].Project)
	} else if name != "" {
		return "", nil, hint.With(fmt.Errorf("sandbox %s: %w", name, sandbox.ErrNotRunning), "drop --name")
	}
	if err := s.Locate(); err != nil {
		return "", nil, err
	}
	if err := s.checkGrants(grants); err != nil {
		return "", nil, err
	}
	edited, err := config.SaveGrants(s.configSources(), grants, s.DryRun)
	if err != nil {
		return "", nil, err
	}
	for _, n := range edited.Notices {
		s.Notify(n)
	}
	for _, status := range running {
		if status.Project != s.Project.Path {
			continue
		}
		remote := sandbox.Remote{State: s.State, Name: status.Name}
		if _, err := remote.Grant(sandbox.GrantRequest{Grants: grants, DryRun: s.DryRun}); err != nil {
			s.warnf("%s, which is running, does not get it: %s", status.Name, err)
			continue
		}
		took = append(took, status.Name)
	}
	return edited.File.Path, took, nil
}

// checkGrants refuses what would keep every later command in the project from starting.
func (s Sandboxes) checkGrants(grants config.Grants) error {
	loaded, err := config.Load(s.configSources())
	if err == nil {
		loaded, err = loaded.With(grants)
	}
	if err != nil {
		return err
	}
	network := loaded.Settings.Network
	for _, port := range network.Publish {
		if slices.Contains(singlePorts(network.HostPorts), port.Inside) {
			return hint.With(fmt.Errorf("port %d would be both published and a host port", port.Inside),
				"`asb config` shows where the other is set")
		}
	}
	if len(grants.Values(config.GrantRead, config.GrantWrite, config.GrantShow)) == 0 {
		return nil
	}
	facts, err := host.Gather(s.Platform, s.State, s.Project, loaded.Settings, nil)
	if err != nil {
		return err
	}
	defer facts.Survey.Close()
	for _, g := range grants {
		if g.Flag != config.GrantRead && g.Flag != config.GrantWrite {
			continue
		}
		if danger := facts.Danger(g.Value, g.Flag == config.GrantWrite); danger != "" {
			s.warnf("every command in this project gets %s: %s", text.Safe(g.Value), danger)
		}
	}
	settings := loaded.Settings
	settings.Secrets, settings.Image = nil, config.Image{}
	request := planner.Request{Platform: s.Platform, Name: "check", Scratch: s.State.Sandbox("check")}
	_, err = planner.Build(request, settings, facts)
	return err
}

func singlePorts(ports []uint16) (single []uint16) {
	for _, r := range plan.Ranges(ports) {
		if r.First == r.Last {
			single = append(single, r.First)
		}
	}
	return single
}
