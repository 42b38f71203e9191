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

// gitDirs comes before the shares, which may take part of a git directory back.
func (b *builder) gitDirs() error {
	for _, r := range b.facts.Repositories {
		if r.Outside && !b.Root.Building {
			writable := !b.Project.ReadOnly && (b.req.Copy == "" || b.req.GitCopy != "")
			b.mount(
				plan.Mount{
					Kind:     plan.Bind,
					Source:   cmp.Or(b.req.GitCopy, r.CommonDir),
					Path:     r.CommonDir,
					Writable: writable,
					Reason:   "the project's git directory",
				},
			)
		}
	}
	for _, place := range b.facts.UserGit.Shown {
		if !b.Root.Building {
			b.reveal(place, "your git hooks")
		}
	}
	return nil
}

func (b *builder) git() error {
	defer b.gitSettings() // which depend on the hooks
	if b.Root.Building {
		return nil
	}
	if dir := b.facts.UserGit.Hooks; dir != "" && b.Platform != plan.Darwin {
		b.privateHooks(dir, "")
	}
	for _, r := range b.facts.Repositories {
		for _, dir := range r.Hooks {
			b.hooks(dir)
		}
		for _, place := range r.Controls {
			b.protect(place, gitRuns)
		}
		b.Git.Announced = append(b.Git.Announced, r.Announced...)
		b.warnOfMissing(r)
		b.siblings(r)
		b.privateConfig(r)
	}
	if len(b.Git.Repositories) > 0 && b.Platform != plan.Darwin {
		b.mount(
			plan.Mount{
				Kind:     plan.Bind,
				Source:   filepath.Join(b.req.Scratch, "git"),
				Path:     gitInside,
				Writable: true,
				Private:  true,
				NoExec:   true,
				Reason:   "git's private config",
			},
		)
	}
	b.Git.Quarantine = b.facts.State.Project(b.Project.Path).Quarantine()
	b.Git.Home = b.facts.User.Home
	b.Git.UserConfig = b.facts.UserGit.All.Where(func(e git.Entry) bool { return e.Runs() || e.Key() == "core.hookspath" }).
		String()
	b.Git.UserFiles = slices.DeleteFunc(
		slices.Clone(b.facts.UserGit.Files),
		func(path string) bool { return !b.writesThrough(path) },
	)
	for _, dir := range slices.Concat(b.facts.Writable, b.facts.Nested) {
		if b.writesThrough(dir) {
			b.Git.Watched = append(b.Git.Watched, dir)
		}
	}
	return nil
}

// writesThrough reports whether the command can change the host's own path.
func (b *builder) writesThrough(path string) bool {
	m, ok := b.showing(path)
	return ok && m.Writable && m.Source == m.Path
}

// siblings shows git the other worktrees' .git files, without which it would prune them.
func (b *builder) siblings(r host.Repository) {
	for _, sibling := range r.Siblings {
		if _, inView := b.showing(sibling.Path); inView {
			continue
		}
		const reason = "keeps git from pruning another worktree"
		if path, private := b.private(sibling.Path); private && b.Platform != plan.Darwin {
			b.Home.Points = append(b.Home.Points, plan.Point{Path: path, File: true})
		} else if _, covered := b.Covering(sibling.Path); covered || b.Platform == plan.Darwin || b.Root.Source != "" {
			b.show(host.Place{Path: sibling.Path, Mode: fs.ModePerm}, false, reason)
		} else {
			b.Files = append(
				b.Files,
				plan.File{Path: sibling.Path, Content: "gitdir: " + sibling.Target + "\n", Mode: 0o444, Reason: reason},
			)
		}
		b.protectLink(sibling.Target)
	}
	if r.GitDir != r.CommonDir {
		b.protectLink(r.GitDir)
	}
}

// protectLink keeps a worktree's git directory tied to its repository and its work tree.
func (b *builder) protectLink(gitDir string) {
	for _, name := range []string{"commondir", "gitdir"} {
		b.protect(host.Place{Path: filepath.Join(gitDir, name), Exists: true}, "ties a worktree to its repository")
	}
}
