package planner

import (
	"cmp"
	"path/filepath"
	"slices"

	"asb/internal/agent"
	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/tool/known"
)

// chooseHome guarantees that, unless the user names one or shares it, an agent, an install and a fetched
// package each share a home with no other kind of command, and a run writes in none that is used in place.
func chooseHome(f frame, s config.Settings, facts host.Facts) (home plan.Home) {
	homes := facts.Homes()
	switch asked := s.Filesystem.Home; {
	case asked == config.HomeTmp || f.Root.Building:
		return plan.Home{Source: filepath.Join(f.Scratch, "home")}
	case filepath.IsAbs(asked):
		home.Source, home.Named = facts.Home.Path, true
	case facts.Agent != nil:
		home.Source, home.Lock = filepath.Join(homes, "agents", facts.Agent.Account()), homes
	default:
		home.Source, home.Lock = facts.CommonHome(), homes
	}
	if f.inRun() && !s.Review.SharedHome {
		// Each copy has a layer of its own, since a copy serves one run at a time.
		home.Layer = homeLayer(home.Source, facts.Agent)
		home.Source, home.Lock = filepath.Join(homes, "layers", store.Key(f.Copy), store.Key(home.Source)), homes
	}
	if facts.Command.OwnHome() && !home.Named {
		return setApart(home, facts.Command)
	}
	return home
}

// loginProfile is for a login shell, which reads /etc/profile: on Debian and macOS that sets PATH anew.
const loginProfile = "# Written by asb.\nif [ -n \"${ASB_PATH-}\" ]; then export PATH=\"$ASB_PATH\"; fi\n"

func showHome(v *view, source string) {
	v.mountPrivate(source, v.home, "the private home")
	v.carry(".profile", loginProfile, "keeps PATH for login shells")
	v.carry(".zprofile", loginProfile, "keeps PATH for login shells")
}

// homeCaches returns the places in a home whose loss costs only time.
func homeCaches() []string {
	ofTools := known.Words(func(t known.Toolchain) string { return t.Caches })
	return append([]string{".cache", "Library/Caches"}, ofTools...)
}

func homeLayer(base string, a *agent.Started) plan.Layer {
	layer := plan.Layer{Base: base, Caches: homeCaches()}
	if a != nil {
		layer.Transcripts = a.Transcripts
	}
	return layer
}

// finishHome gives the home its mount points and its carried files. It comes after every part that
// mounts or carries.
func finishHome(f frame, v *view, home plan.Home) plan.Home {
	if !f.onDarwin() { // which has links where Linux has mounts
		for _, m := range v.mounts {
			if path, ok := v.private(m.Path); ok {
				v.point(plan.Point{Path: path, File: m.File})
			}
		}
		// Moving a directory above the project would take its guards out of the backend's sight.
		dir := filepath.Dir(f.project.Path)
		if _, private := v.private(f.project.Path); private && dir != v.home {
			v.pin(dir, "holds the project")
		}
	}
	home.Points = v.points
	slices.SortStableFunc(home.Points, func(x, y plan.Point) int { return cmp.Compare(x.Path, y.Path) })
	covered := func(path string) bool {
		return !v.privateInHome(path) || slices.ContainsFunc(home.Points, func(p plan.Point) bool {
			behindLink := p.Target != "" && fspath.Within(path, p.Path)
			return p.Path == path || behindLink
		})
	}
	home.Carried = slices.DeleteFunc(v.carried, func(c plan.Carried) bool { return covered(c.Path) })
	home.Logins = slices.DeleteFunc(home.Logins, func(l plan.Login) bool { return covered(l.Path) })
	return home
}
