package host

import (
	"os"
	"path/filepath"
	"time"

	"asb/internal/config"
	"asb/internal/lend/exposure"
	"asb/internal/lend/sight"
	"asb/internal/tool"
)

// Homes returns the directory in the state that holds the private homes of the project's repository.
func (f Facts) Homes() string { return f.State.Home(f.HomeKey()) }

// CommonHome returns the home of the commands that have none of their own.
func (f Facts) CommonHome() string { return filepath.Join(f.Homes(), "home") }

// packageManager finds what the command needs if it is one, and what every command's managers are told.
func (g *gatherer) packageManager() {
	h, p := g.sight(), &g.Packages
	g.Command = tool.Settle(h, g.Command, g.command)
	if g.Command.OwnHome() {
		p.Sharing = tool.FindSharing(h, g.Command, g.CommonHome(), p.Roots, g.Settings)
	}
	if c := g.Command; c.Kind == tool.Account && g.settings.Filesystem.Home == config.HomeProject {
		h.Tell(c.Program+" "+c.Verb+" changes only this project's private home, which installs do not read",
			"to change your own account, run it outside asb")
	}
}

// releaseAge finds the settings that hold back young releases, and what is exempt from them.
func (g *gatherer) releaseAge() {
	h, now, age := g.sight(), time.Now(), g.settings.Install.MinReleaseAge
	g.Packages.Publishing = tool.Publishing(h, g.Command)
	g.Packages.Additions = tool.ReleaseAges(h, tool.AgeSearch{
		Age: age, Now: now, Command: g.Command, Image: g.settings.Image.Base != "",
		Settings: g.Settings, Published: tool.PublishedSince(g.State, now.Add(-age)),
	})
}

// PublishingHere returns the npm packages that a command which joins a sandbox is about to publish.
func PublishingHere(c tool.Command) []string {
	cwd, err := os.Getwd()
	if err != nil {
		return nil
	}
	read := exposure.NewReader(exposure.History{}, nil) // only for its paths
	dir := read.Place(cwd).Path
	return tool.Publishing(sight.Host{Reader: read, Cwd: dir, Project: dir}, c)
}
