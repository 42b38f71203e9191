package planner

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/credential"
	"asb/internal/git"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/text"
)

// carriedGit returns a portable config less its credentials and what asb decides, and carries the files
// that it includes.
func (g *gitPart) carriedGit(portable git.Config, including ...string) (carried git.Config) {
	for _, e := range portable {
		forPeople := e.Kind() == "core.pager" || e.Section == "pager" || e.Kind() == "interactive.difffilter"
		switch {
		case e.Section == "includeif" && !slices.Contains(including, e.Value):
			carried = append(carried, g.carriedInclude(e, including)...)
		case e.Includes(), e.DecidedInside(), g.frame.onImage() && forPeople: // an image has other programs
		case e.Secret() == credential.ByValue:
			g.notes.once("git's setting "+e.Kind()+" is not carried in: it looks like a credential, or holds one", "")
		case e.Secret() != credential.Clean:
		case e.Section == "url" && !g.ssh && overSSH(e.Subsection):
			carried = append(carried, g.withoutSSH(e)...)
		default:
			carried = append(carried, e)
		}
	}
	return append(carried, g.neverSkipped(carried)...)
}

func (g *gitPart) carriedInclude(e git.Entry, including []string) git.Config {
	path := ".config/git/asb-" + e.Value
	included := g.carriedGit(g.user.Included[e.Value], append(including, e.Value)...)
	if len(included) == 0 {
		return nil
	}
	if g.view.carriedAt(path) < 0 {
		g.view.carry(path, included.String(), "your git settings under a condition")
	}
	e.Value = "~/" + path
	return git.Config{e}
}

func overSSH(remote string) bool {
	host, _ := git.SplitRemote(remote)
	scheme, _, isURL := strings.Cut(remote, "://")
	return host != "" && (!isURL || strings.Contains(scheme, "ssh"))
}

// withoutSSH returns what takes the place of a rewriting to SSH, for which the sandbox has no key. An
// address of HTTPS stays as it is, and a short name leads to HTTPS at the same server.
func (g *gitPart) withoutSSH(e git.Entry) git.Config {
	host, path := git.SplitRemote(e.Subsection)
	u, err := url.Parse(e.Subsection)
	hasPort := err == nil && u.Port() != ""
	switch {
	case strings.HasPrefix(e.Value, "https://"), strings.HasPrefix(e.Value, "http://"):
		return nil
	case strings.Contains(host, ".") && !hasPort && !strings.Contains(e.Value, "@"):
		e.Subsection = "https://" + host + "/" + strings.TrimLeft(path, "/")
	default:
		g.notes.once("git rewrites "+e.Value+" to SSH, and the sandbox has no key", "to use your keys: --ssh-agent")
	}
	return git.Config{e}
}

// neverSkipped makes each filter required whose program is out of view. Git would otherwise store what
// it could not filter.
func (g *gitPart) neverSkipped(config git.Config) (extra git.Config) {
	outOfView := func(path string) bool {
		_, inView := g.view.showing(g.view.resolved(path))
		return filepath.IsAbs(path) && !inView
	}
	for _, e := range config.Where(func(e git.Entry) bool { return e.Section == "filter" }) {
		prefix := "filter." + e.Subsection + "."
		required := config.Bool(prefix+"required") || extra.Bool(prefix+"required")
		if required || !slices.ContainsFunc(e.Programs("", g.frame.homeVariable), outOfView) {
			continue
		}
		e.Name, e.Value = "required", "true"
		extra = append(extra, e)
		for _, e.Name = range []string{"clean", "smudge"} { // a required filter needs both
			if e.Value = "cat"; config.Get(prefix+e.Name) == "" {
				extra = append(extra, e)
			}
		}
	}
	return extra
}

// refusingHook stands in for a hook that is out of view. It takes the directory and the flag.
const refusingHook = `#!/bin/sh
printf "asb: git's hook %%s/%%s is out of view, so it fails\nasb: hint: to show it: %%s\n" %s "${0##*/}" %s >&2
exit 1
`

// hooksOutOfView reports whether a repository has hooks that git inside cannot find.
func (g *gitPart) hooksOutOfView(r host.Repository) bool {
	_, inView := g.view.showing(r.HooksDir.Path)
	return len(r.HookNames) > 0 && !inView && !g.hasPrivateHooks(r.HooksDir.Path)
}

// refusingHooks guarantees that git fails where it would run a hook that is out of view, and does not go past it.
func (g *gitPart) refusingHooks(r host.Repository) git.Config {
	if !g.hooksOutOfView(r) {
		return nil
	}
	dir := filepath.Join(plan.Inside, "hooks", strconv.Itoa(len(g.plan.Repositories)))
	script := fmt.Sprintf(refusingHook, text.Quote(r.HooksDir.Path), text.Quote("--ro "+text.Quote(r.HooksDir.Path)))
	for _, name := range r.HookNames {
		g.view.generate(filepath.Join(dir, name), script, 0o755, "fails in place of a hook that is out of view")
	}
	return git.Config{gitEntry("core", "hookspath", dir)}
}
