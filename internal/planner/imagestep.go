package planner

import (
	"slices"

	"asb/internal/config"
	"asb/internal/host"
	"asb/internal/plan"
)

// apt checks that it has really become _apt, which it cannot with one user.
const (
	aptConfigPath = plan.Inside + "/apt.conf"
	aptConfig     = "APT::Sandbox::User \"root\";\n"
)

// StepSettings returns the settings of an image's set-up step: the network rules and the caps. What
// is private stays out of an image, which other projects share.
func StepSettings(s config.Settings) config.Settings {
	env := map[string]string{"APT_CONFIG": aptConfigPath, "DEBIAN_FRONTEND": "noninteractive"}
	s.Network.Publish = nil
	return config.Settings{
		Network: s.Network, Resources: s.Resources, Image: s.Image,
		Env:        config.Env{Pass: config.PassListed, Set: env},
		Filesystem: config.Filesystem{Home: config.HomeTmp},
	}
}

// withoutTheProject returns the facts for a set-up step: nothing of the project may reach the image.
func withoutTheProject(facts host.Facts) host.Facts {
	facts.Shares, facts.Sockets, facts.Devices, facts.Hidden, facts.Notices = nil, nil, nil, nil, nil
	return facts
}

// forImageStep takes the private home away: what a step installs in root's home belongs to the image.
func forImageStep(p plan.Plan) plan.Plan {
	p.Mounts = slices.DeleteFunc(p.Mounts, func(m plan.Mount) bool { return m.Path == p.User.Home })
	apt := plan.File{Path: aptConfigPath, Content: aptConfig, Mode: 0o644, Reason: "keeps apt from changing its user"}
	p.Files = append(p.Files, apt)
	return p
}
