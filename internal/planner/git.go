package planner

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"

	"asb/internal/git"
	"asb/internal/host"
	"asb/internal/plan"
)

const gitInside = plan.Inside + "/git"

// showGitDirs comes before the shares, which may take part of a git directory back.
func showGitDirs(f frame, v *view, repositories []host.Repository, usersHooks []host.Place) {
	writable := !f.project.ReadOnly && (f.Copy == "" || f.GitCopy != "")
	for _, r := range repositories {
		if r.Outside {
			v.mount(plan.Mount{
				Kind: plan.Bind, Source: cmp.Or(f.GitCopy, r.CommonDir), Path: r.CommonDir, Writable: writable,
				Layered: f.Layered, Reason: "the project's git directory",
			})
		}
	}
	for _, place := range usersHooks {
		v.reveal(place, "your git hooks")
	}
}

// A gitPart keeps the command from changing what git runs, and gives git the user's settings.
type gitPart struct {
	frame frame
	view  *view
	notes *notices

	repositories []host.Repository
	user         host.UserGit
	ignore       string // the user's own rules
	ssh          bool   // the command has a key, or an agent

	plan  plan.Git
	needs needs
}

// protect guarantees that each repository's config and hooks are a private copy or read-only. It
// returns what asb has to watch besides, such as those of roots that the command can write.
func (g *gitPart) protect(roots []string, quarantine, home string) plan.Git {
	v := g.view
	if dir := g.user.Hooks; dir != "" && !g.frame.onDarwin() {
		g.privateHooks(dir, "")
	}
	for _, r := range g.repositories {
		for _, dir := range r.Hooks {
			g.hooks(dir)
		}
		for _, place := range r.Controls {
			v.protect(place, gitRuns)
		}
		g.plan.Announced = append(g.plan.Announced, r.Announced...)
		g.warnOfMissing(r)
		g.siblings(r)
		g.privateConfig(r)
	}
	if len(g.plan.Repositories) > 0 && !g.frame.onDarwin() {
		v.mount(gitConfigMount(g.frame.Scratch, gitInside))
	}
	outOfReach := func(path string) bool { return !v.writesThrough(path) }
	g.plan.Quarantine, g.plan.Home, g.plan.Transaction = quarantine, home, g.frame.Transaction
	g.plan.UserConfig = g.user.All.Where(git.Entry.NamesCode).String()
	g.plan.TemplateHooks = g.user.Template
	g.plan.UserFiles = slices.DeleteFunc(slices.Clone(g.user.Files), outOfReach)
	for _, dir := range roots {
		if v.writesThrough(dir) {
			g.plan.Watched = append(g.plan.Watched, dir)
		}
	}
	return g.plan
}

// gitConfigMount shows the private configs of a scratch directory at path.
func gitConfigMount(scratch, path string) plan.Mount {
	return plan.Mount{
		Kind: plan.Bind, Source: filepath.Join(scratch, "git"), Path: path, Writable: true, Private: true, NoExec: true,
		Reason: "git's private config",
	}
}

// siblings shows git the other worktrees' .git files, without which it would prune them.
func (g *gitPart) siblings(r host.Repository) {
	for _, sibling := range r.Siblings {
		if _, inView := g.view.showing(sibling.Path); inView {
			continue
		}
		const reason = "keeps git from pruning another worktree"
		path, private := g.view.private(sibling.Path)
		_, covered := g.view.covering(sibling.Path)
		if private && !g.frame.onDarwin() {
			g.view.point(plan.Point{Path: path, File: true})
		} else if covered || g.frame.onDarwin() || g.frame.onImage() {
			g.view.show(host.Place{Path: sibling.Path, Mode: fs.ModePerm}, false, reason)
		} else {
			g.view.generate(sibling.Path, git.DotGitFile(sibling.Target), 0o444, reason)
		}
		g.protectLink(sibling.Target)
	}
	if r.GitDir != r.CommonDir {
		g.protectLink(r.GitDir)
	}
}

// protectLink keeps a worktree's git directory tied to its repository and its work tree.
func (g *gitPart) protectLink(gitDir string) {
	for _, name := range []string{"commondir", "gitdir"} {
		file := host.Place{Path: filepath.Join(gitDir, name), Exists: true}
		g.view.protect(file, "ties a worktree to its repository")
	}
}
