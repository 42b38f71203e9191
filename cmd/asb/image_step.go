package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asb/internal/config"
	"asb/internal/image"
	"asb/internal/plan"
)

// apt checks that it has really become _apt, which it cannot with one user.
const (
	aptConfigPath = plan.Inside + "/apt.conf"
	aptConfig     = "APT::Sandbox::User \"root\";\n"
)

// offerBuildFlags hides the flags of a sandbox that mean nothing to a set-up step.
func offerBuildFlags(cmd *cobra.Command) {
	offered := strings.Fields("image config allow deny add-host host-port no-network cpus memory pids timeout quiet dry-run json")
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(offered, f.Name) })
	cmd.Flags().Lookup("dry-run").Usage = "say what would be done"
	cmd.Flags().Lookup("json").Usage = "print the result as JSON"
}

// runStep runs one set-up step as root, in a sandbox that can write img and sees nothing else.
func runStep(parent *launch, img *image.Image, step string) error {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	l := newLaunch(parent.con, nil)
	l.state, l.project, l.settings = parent.state, parent.project, stepSettings(parent.settings)
	l.streams = [3]*os.File{nothing, os.Stderr, os.Stderr}
	l.request.Root = plan.Root{Source: img.Root, Env: img.Env, Building: true}
	p, err := stepPlan(l, step)
	if err != nil {
		return err
	}
	outcome, err := l.execute(p)
	reportBlocked(l.con, outcome)
	if err == nil && outcome.Status != 0 {
		err = errors.New(stream{}.result(outcome.Status))
	}
	return err
}

// stepSettings keeps the network rules and the caps. What is private stays out of an image, which
// other projects share.
func stepSettings(s config.Settings) config.Settings {
	env := map[string]string{"APT_CONFIG": aptConfigPath, "DEBIAN_FRONTEND": "noninteractive"}
	s.Network.Publish = nil
	return config.Settings{
		Network: s.Network, Resources: s.Resources, Image: s.Image,
		Env:        config.Env{Filter: true, Set: env},
		Filesystem: config.Filesystem{Home: config.HomeTmp},
	}
}

func stepPlan(l *launch, step string) (plan.Plan, error) {
	if err := l.gather([]string{"/bin/sh", "-c", step}); err != nil {
		return plan.Plan{}, err
	}
	p, err := l.plan("")
	// What a step installs in root's home belongs to the image.
	p.Mounts = slices.DeleteFunc(p.Mounts, func(m plan.Mount) bool { return m.Path == p.User.Home })
	p.Files = append(p.Files, plan.File{Path: aptConfigPath, Content: aptConfig, Mode: 0o644, Reason: "keeps apt from changing its user"})
	return p, err
}
