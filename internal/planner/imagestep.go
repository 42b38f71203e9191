package planner

import (
	"slices"

	"asb/internal/config"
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
		Env:        config.Env{Filter: true, Set: env},
		Filesystem: config.Filesystem{Home: config.HomeTmp},
	}
}

func (b *builder) imageStep() error {
	if !b.Root.Building {
		return nil
	}
	// What a step installs in root's home belongs to the image.
	b.Mounts = slices.DeleteFunc(b.Mounts, func(m plan.Mount) bool { return m.Path == b.User.Home })
	b.Files = append(
		b.Files,
		plan.File{Path: aptConfigPath, Content: aptConfig, Mode: 0o644, Reason: "keeps apt from changing its user"},
	)
	return nil
}
