package planner

import (
	"cmp"
	"path/filepath"
	"strings"

	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool/known"
	"asb/internal/tool/registry"
)

// registries carries in the user's package settings, and returns what they need of the network,
// and where they put pnpm's store.
func (t toolSettings) registries(files map[string]string) (_ needs, pnpmStores []string) {
	carried := registry.Carry(registry.Input{
		Files: files, Env: t.env.outside, Home: t.user.Home, Seed: t.frame.Seed, Store: t.pnpmStore,
		Additions: t.packages.Additions, Repositories: t.packages.Repositories,
	})
	for _, file := range carried.Files {
		t.carry(file)
	}
	for _, said := range carried.LeftOut {
		t.notes.once(said, "")
	}
	for name, value := range carried.Variables {
		t.env.pass(name, value, "it names a mirror or a store, and is passed without credentials")
	}
	n := needs{roots: carried.Roots}
	for _, mirror := range carried.Mirrors {
		n.grantMirror(mirror.Host, "a mirror in "+mirror.Origin)
	}
	for _, c := range carried.Credentials {
		n.broker(brokered{Value: c.Value, Hosts: []rule.Host{c.Host}, Path: c.Path})
	}
	return n, carried.Stores
}

func (t toolSettings) carry(file registry.File) {
	if t.frame.onDarwin() {
		file.Path = cmp.Or(file.DarwinPath, file.Path)
	}
	for _, source := range file.From { // the tool's directory may be elsewhere inside too
		dir, _ := t.env.get(source.Env)
		path, private := t.view.private(filepath.Join(dir, source.Path))
		if dir != "" && private && source.Path != "" && !source.Active {
			file.Path = path
		}
	}
	t.warnOfLostSettings(file)
	content, reason := file.Content+file.Append, "your "+filepath.Base(file.Path)+", without credentials"
	if file.Format == known.Verbatim {
		reason = "your own"
	}
	if t.frame.Root.Building && file.Append != "" {
		content = "" // what a step installs belongs to the image
	}
	t.view.carryFile(plan.Carried{Path: file.Path, Content: content, Fixed: file.Restricts != nil, Reason: reason})
}

// warnOfLostSettings guarantees that a restriction of the user's never lapses inside in silence.
func (t toolSettings) warnOfLostSettings(file registry.File) {
	restricts, path := strings.Join(file.Restricts, ", "), t.view.inHome(file.Path)
	if file.Unparsed && file.Restricts != nil {
		t.notes.warn("~/"+file.Path+" cannot be parsed, so its tool is made to stop rather than run without "+restricts,
			"correct the file")
	} else if file.Unparsed {
		t.notes.warn("~/"+file.Path+" is not carried in: it cannot be parsed", "")
	}
	if file.Restricts != nil && !t.view.privateInHome(file.Path) && t.view.hidesSecret(path) {
		t.notes.warn(path+" is hidden under a share, so its "+restricts+" does not hold inside",
			"share less, or show it with its tokens: "+showFlag(path))
	}
}
