package planner

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/git"
	"asb/internal/host"
	"asb/internal/plan"
)

func (g *gitPart) privateConfig(r host.Repository) {
	path := filepath.Join(r.CommonDir, "config")
	if _, ok := g.view.showing(path); !ok || !r.HasConfig {
		return
	}
	name := strconv.Itoa(len(g.plan.Repositories))
	inside := filepath.Join(gitInside, name)
	const reason = "git's config is a private copy"
	g.view.guard(plan.Guard{Kind: plan.Redirect, Path: path, Target: inside + "/config", Reason: reason})
	// The rules are there even if git does not read them, for a file that has to be hidden later.
	ignore, attributes := hiddenFromGit(g.view.guards, r.WorkTree)
	files := map[string]string{"ignore": r.Ignore + "\n" + ignore, "attributes": r.Attributes + "\n" + attributes}
	extra := g.gitOverrides(r)
	if ignore != "" || r.Ignore != g.ignore {
		extra = append(extra, git.HidingConfig(inside)...)
	}
	files["config"] = git.Append(g.maskedConfig(r), extra)
	g.plan.Repositories = append(g.plan.Repositories, plan.Repository{
		WorkTree:  r.WorkTree,
		GitDir:    r.GitDir,
		CommonDir: r.CommonDir,
		Private:   filepath.Join(g.frame.Scratch, "git", name),
		Inside:    inside,
		Files:     files,
		WriteBack: g.view.writesThrough(path),
		Signs:     r.Signs && r.Signing == nil,
	})
}

func gitEntry(section, name, value string) git.Entry {
	return git.Entry{Section: section, Name: name, Value: value}
}

func (g *gitPart) gitOverrides(r host.Repository) (extra git.Config) {
	own, _ := git.ParseConfig(r.Config)
	if r.Signing == nil && (r.Signs || own.Bool("tag.gpgsign") || g.user.Signing != nil) {
		extra = append(extra, gitEntry("commit", "gpgsign", "false"), gitEntry("tag", "gpgsign", "false"))
	}
	// The repository's config may get the identity from a file that is out of view.
	identity := g.carriedGit(r.Portable).Where(func(e git.Entry) bool {
		return slices.Contains([]string{"user", "author", "committer", "includeif"}, e.Section)
	})
	if len(identity.Without(own)) > 0 {
		extra = append(extra, identity...)
	}
	extra = slices.Concat(extra, r.Signing, g.neverSkipped(own), g.refusingHooks(r))
	extra = append(extra, inForeground().Where(func(e git.Entry) bool { return own.Bool(e.Key()) })...)
	if g.frame.Copy != "" { // a copy's files have other inodes and change times
		extra = append(extra, gitEntry("core", "checkstat", "minimal"), gitEntry("core", "trustctime", "false"))
	}
	return extra
}

// hiddenFromGit returns the ignore rules and attributes for what is hidden in a work tree.
func hiddenFromGit(guards []plan.Guard, workTree string) (ignore, attributes string) {
	var ignores, filters strings.Builder
	for _, g := range guards {
		if name, ok := strings.CutPrefix(g.Path, workTree+"/"); ok && g.Kind == plan.Hide {
			ignore, attributes := git.HidingRules(name, len(g.Names) > 0)
			ignores.WriteString(ignore)
			filters.WriteString(attributes)
		}
	}
	return ignores.String(), filters.String()
}

// inForeground keeps git's maintenance from outliving the command, and being killed with its lock held.
func inForeground() git.Config {
	return git.Config{gitEntry("gc", "autodetach", "false"), gitEntry("maintenance", "autodetach", "false")}
}

// checkedLFS is git-lfs's filter where it may have to install its hook and cannot.
const checkedLFS = `h=$(git rev-parse --git-path hooks); ` +
	`if [ -e "$h/pre-push" ] || [ -w "$h" ]; then exec git-lfs filter-process; fi; ` +
	`echo 'asb: git-lfs cannot install its pre-push hook here; run git lfs install outside first' >&2; exit 1`

// carrySettings comes after protect, since they depend on the hooks. config is all that git reads outside.
func (g *gitPart) carrySettings(config git.Config) {
	carried := g.carriedGit(g.user.Portable)
	if len(config.All("filter.lfs.clean")) > 0 && g.lfsWouldSkipObjects() {
		carried = append(carried, git.Entry{Section: "filter", Subsection: "lfs", Name: "process", Value: checkedLFS})
	}
	g.view.carry(".gitconfig", carried.String(), "your git settings, without credentials")
	g.view.carry(".config/git/attributes", g.user.Attributes, "your git attributes")
	own := append(inForeground(), gitEntry("include", "path", sandboxGitConfig))
	g.view.carry(".config/git/config", own.String(), "asb's own git settings")
	if jj := g.user.JJ; jj != "" {
		g.view.carry(".config/jj/config.toml", jj, "your identity, for jj")
	}
	ignore, project := g.ignore, g.frame.project.Path
	isRepository := slices.ContainsFunc(g.repositories, func(r host.Repository) bool { return r.WorkTree == project })
	// With no private config to say it in, hidden files are ignored in any repository.
	if g.frame.onDarwin() || !isRepository {
		if hidden, _ := hiddenFromGit(g.view.guards, project); hidden != "" {
			ignore += "\n" + hidden
		}
	}
	g.view.carry(".config/git/ignore", ignore, "your git ignore rules")
}
