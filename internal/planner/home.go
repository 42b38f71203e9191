package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/tool"
)

// HomeKey returns the path by which a project's home is found in the state: its repository's.
func HomeKey(facts host.Facts) string {
	for _, r := range facts.Repositories {
		if r.WorkTree == facts.Project.Path && r.Outside {
			return strings.TrimSuffix(r.CommonDir, "/.git")
		}
	}
	return facts.Project.Path
}

// home chooses the home. It guarantees that, unless the user names one or shares it, an agent
// shares a home with no other command, and a run writes in none that is used in place.
func (b *builder) home() error {
	homes := b.facts.State.Home(HomeKey(b.facts))
	switch home := b.settings.Filesystem.Home; {
	case home == config.HomeTmp || b.Root.Building:
		b.Home.Source = filepath.Join(b.req.Scratch, "home")
	case filepath.IsAbs(home):
		b.Home.Source, b.Home.Named = b.facts.Home.Path, true
	case b.facts.Agent != nil:
		b.Home.Source, b.Home.Lock = filepath.Join(homes, "agents", b.facts.Agent.Account()), homes
	default:
		b.Home.Source, b.Home.Lock = filepath.Join(homes, "home"), homes
	}
	if b.req.Copy != "" && !b.settings.Review.SharedHome && (b.Home.Named || b.Home.Lock != "") {
		b.layHome(homes)
	}
	if b.Home.Lock != "" {
		b.Home.Moves = agentMoves()
	}
	b.mount(
		plan.Mount{
			Kind:     plan.Bind,
			Source:   b.Home.Source,
			Path:     b.User.Home,
			Writable: true,
			Private:  true,
			Reason:   "the private home",
		},
	)
	// A login shell reads /etc/profile, which on Debian and macOS sets PATH anew.
	profile := "# Written by asb.\nif [ -n \"${ASB_PATH-}\" ]; then export PATH=\"$ASB_PATH\"; fi\n"
	b.carry(".profile", profile, "keeps PATH for login shells")
	b.carry(".zprofile", profile, "keeps PATH for login shells")
	return nil
}

// layHome puts a layer over the home. Each copy has its own, since a copy serves one run at a time.
func (b *builder) layHome(homes string) {
	caches := append(
		[]string{".cache", "Library/Caches"},
		tool.Words(func(t tool.Toolchain) string { return t.Caches })...)
	b.Home.Layer = plan.Layer{Base: b.Home.Source, Caches: caches}
	if a := b.facts.Agent; a != nil {
		b.Home.Layer.Transcripts = a.Transcripts
	}
	b.Home.Source, b.Home.Lock = filepath.Join(homes, "layers", store.Key(b.req.Copy), store.Key(b.Home.Source)), homes
}

// agentMoves says how each agent's directories become a home. They used to be mounted in the home of
// all commands, where its other files were. Each had its own record of what was carried in.
func agentMoves() (moves []plan.Move) {
	const carried = ".asb/carried/"
	for _, a := range agent.All() {
		own := "agents/" + a.Name + "/"
		for _, dir := range a.Dirs {
			if flat := strings.ReplaceAll(dir, "/", "-"); flat != dir {
				moves = append(moves, plan.Move{From: own + flat, To: own + dir})
			}
			moves = append(moves, plan.Move{From: own + dir + "/.asb/carried", To: own + carried + dir})
		}
		files := a.Credentials()
		for _, setting := range a.Settings {
			files = append(files, setting.Path)
		}
		for _, file := range files {
			if fspath.WithinAny(file, a.Dirs) {
				continue
			}
			for _, path := range []string{carried + file, carried + file + ".login"} {
				moves = append(moves, plan.Move{From: "home/" + path, To: own + path})
			}
			// If the agent was never started here, the file is some other command's.
			moves = append(moves, plan.Move{From: "home/" + file, To: own + file, If: own})
		}
	}
	return moves
}

func (b *builder) inHome(path string) string { return filepath.Join(b.User.Home, path) }

// private returns path relative to the home, if it lies in a private part of it.
func (b *builder) private(path string) (string, bool) {
	m, ok := b.Covering(filepath.Dir(path))
	return strings.TrimPrefix(path, b.User.Home+"/"), ok && m.Private && fspath.Within(m.Path, b.User.Home)
}

// finishHome comes after every step that mounts or carries.
func (b *builder) finishHome() error {
	for _, m := range b.Mounts {
		// macOS has links where Linux has mounts.
		if path, ok := b.private(m.Path); ok && b.Platform != plan.Darwin {
			b.Home.Points = append(b.Home.Points, plan.Point{Path: path, File: m.File})
		}
	}
	slices.SortStableFunc(b.Home.Points, func(x, y plan.Point) int { return cmp.Compare(x.Path, y.Path) })
	covered := func(path string) bool {
		_, private := b.private(b.inHome(path))
		return !private ||
			slices.ContainsFunc(
				b.Home.Points,
				func(p plan.Point) bool { return p.Path == path || p.Target != "" && fspath.Within(path, p.Path) },
			)
	}
	b.Home.Carried = slices.DeleteFunc(b.Home.Carried, func(s plan.Carried) bool { return covered(s.Path) })
	b.Home.Logins = slices.DeleteFunc(b.Home.Logins, func(l plan.Login) bool { return covered(l.Path) })
	// Moving a directory above the project would take its guards out of the backend's sight.
	if dir := filepath.Dir(b.Project.Path); dir != b.User.Home && b.Platform != plan.Darwin {
		if _, ok := b.private(b.Project.Path); ok {
			b.guard(plan.Guard{Kind: plan.Pin, Path: dir, Reason: "holds the project"})
		}
	}
	return nil
}
