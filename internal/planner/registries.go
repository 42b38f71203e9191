package planner

import (
	"cmp"
	"path/filepath"
	"strings"

	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
	"asb/internal/tool/registry"
)

// registries carries in the user's package settings.
func (b *builder) registries() error {
	carried := registry.Carry(
		registry.Input{
			Files: b.facts.Settings,
			Env:   b.facts.Env,
			Home:  b.facts.User.Home,
			Seed:  b.req.Seed,
			Store: b.pnpmStore,
		},
	)
	for _, file := range carried.Files {
		b.carryPackageSettings(file)
	}
	for name, value := range carried.Variables {
		b.pass(name, value, "it names a mirror or a store, and is passed without credentials")
	}
	for _, mirror := range carried.Mirrors {
		b.grantMirror(mirror.Host, "a mirror in "+mirror.Origin)
	}
	for _, c := range carried.Credentials {
		b.brokered = append(b.brokered, brokered{Value: c.Value, Hosts: []rule.Host{c.Host}, Path: c.Path})
	}
	b.Network.Roots = append(b.Network.Roots, carried.Roots...)
	return nil
}

func (b *builder) carryPackageSettings(file registry.File) {
	if b.Platform == plan.Darwin {
		file.Path = cmp.Or(file.DarwinPath, file.Path)
	}
	if file.Unparsed && file.Restricts != nil {
		b.warn(
			"~/"+file.Path+" cannot be parsed, so its tool is made to stop rather than run without "+strings.Join(
				file.Restricts,
				", ",
			),
			"correct the file",
		)
	} else if file.Unparsed {
		b.warn("~/"+file.Path+" is not carried in: it cannot be parsed", "")
	}
	path := b.inHome(file.Path)
	_, private := b.private(path)
	_, secret := b.facts.SecretAt(path)
	if file.Restricts != nil && !private && secret && !b.facts.Shown(path) {
		b.warn(
			path+" is hidden under a share, so its "+strings.Join(file.Restricts, ", ")+" does not hold inside",
			"share less, or show it with its tokens: "+showFlag(path),
		)
	}
	content, reason := file.Content+file.Append, "your "+filepath.Base(file.Path)+", without credentials"
	if file.Format == tool.Verbatim {
		reason = "your own"
	}
	if b.Root.Building && file.Append != "" {
		content = "" // what a step installs belongs to the image
	}
	b.Home.Carried = append(
		b.Home.Carried,
		plan.Carried{Path: file.Path, Content: content, Fixed: file.Restricts != nil, Reason: reason},
	)
}
