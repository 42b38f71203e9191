package gitguard

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// hostRun lists, by what acts on them, the files of a project that the host runs by itself.
// A name that ends in a slash stands for the files in it.
func hostRun() map[string][]string {
	return map[string][]string{
		"direnv":      {".envrc"},
		"mise":        {"mise.toml", ".mise.toml", "mise.local.toml"},
		"your editor": {".vscode/tasks.json", ".vscode/settings.json", ".vscode/launch.json", ".vscode/mcp.json", ".devcontainer/devcontainer.json", ".zed/tasks.json", ".zed/settings.json", ".exrc", ".nvim.lua", ".dir-locals.el"},
		"an agent": {
			".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks/", ".codex/config.toml", ".codex/hooks.json",
			".gemini/settings.json", ".cursor/mcp.json", ".cursor/hooks.json", "opencode.json", "opencode.jsonc", ".opencode/plugins/",
			".aider.conf.yml", ".clinerules/hooks/", ".github/hooks/",
		},
		"a git hook": {".husky/", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml"},
	}
}

// HostRuns reports whether the host runs a file, given by its path in a project, and what does.
func HostRuns(path string) (what string, ok bool) {
	for what, names := range hostRun() {
		for _, name := range names {
			if strings.HasSuffix("/"+path, "/"+name) || strings.HasSuffix(name, "/") && strings.Contains("/"+path, "/"+name) {
				return what, true
			}
		}
	}
	return "", false
}

func stampOf(path string) string {
	st, err := nofollow.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano())
}

// stamps marks the files whose change is worth a notice, or a closer look.
func (j *journal) stamps() map[string]string {
	var paths []string
	for _, r := range j.Git.Repositories {
		for _, name := range []string{"index", "COMMIT_EDITMSG", "rebase-merge/git-rebase-todo"} {
			if r.WriteBack {
				paths = append(paths, filepath.Join(r.GitDir, name))
			}
		}
	}
	if j.Project != "" {
		paths = append(paths, hostRunFiles(j.Project)...)
	}
	stamps := map[string]string{}
	for _, path := range paths {
		if stamp := stampOf(path); stamp != "" {
			stamps[path] = stamp
		}
	}
	return stamps
}

func hostRunFiles(project string) []string {
	var paths []string
	kinds := map[string]string{}
	for _, names := range hostRun() {
		for _, name := range names {
			top, _, _ := strings.Cut(name, "/")
			if _, seen := kinds[top]; !seen {
				kinds[top] = stampOf(filepath.Join(project, top))
			}
			path := filepath.Join(project, name)
			if kinds[top] == "" {
				continue
			}
			if _, err := nofollow.Readlink(filepath.Join(project, top)); err == nil {
				paths = append(paths, filepath.Join(project, top))
			} else if !strings.HasSuffix(name, "/") {
				paths = append(paths, path)
			}
			entries, _ := nofollow.ReadDir(path)
			for _, e := range entries {
				if !e.IsDir() {
					paths = append(paths, filepath.Join(path, e.Name()))
				}
			}
		}
	}
	return paths
}

func (g *Guard) reportChanged() {
	now := g.stamps()
	var run []string
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if now[path] == g.Stamps[path] {
			continue
		}
		switch i := slices.IndexFunc(g.Git.Repositories, func(r plan.Repository) bool { return host.Within(path, r.GitDir) }); {
		case i < 0:
			run = append(run, g.short(path))
		case filepath.Base(path) == "COMMIT_EDITMSG" && g.Git.Repositories[i].Signs:
			g.notify(hint.Notice{Text: "commits made in the sandbox are unsigned: your signing key stays outside", Hint: "sign the last one: git commit --amend --no-edit -S"})
		case filepath.Base(path) == "git-rebase-todo":
			run = append(run, g.short(path))
		}
	}
	if len(run) > 0 {
		g.warn("changed, and run by the host without asking: "+host.Some(run), "read the change before your shell, editor or agent acts on it")
	}
}

// reportWorktrees names new worktrees that are not on the host, where git takes them to be.
func (g *Guard) reportWorktrees(now []string) {
	for _, gitDir := range now {
		dir := host.WorkTreeOf(gitDir)
		if slices.Contains(g.Worktrees, gitDir) || dir == "" || g.root(dir) != "" || exists(filepath.Join(dir, ".git")) {
			continue
		}
		var holder plan.Mount
		for _, m := range g.Mounts {
			if host.Within(dir, m.Path) {
				holder = m
			}
		}
		if source := holder.Source + strings.TrimPrefix(dir, holder.Path); holder.Private && !host.Within(source, filepath.Dir(g.path)) {
			g.warn(fmt.Sprintf("the new worktree %s is in the private home, not on the host", dir),
				fmt.Sprintf("bring it out: mv %s %s; or make worktrees inside the project", text.Quote(source), text.Quote(dir)))
			continue
		}
		g.warn(fmt.Sprintf("the new worktree %s went with the sandbox; its commits are safe on their branch", dir), "tidy up: git worktree prune; and make worktrees inside the project")
	}
}
