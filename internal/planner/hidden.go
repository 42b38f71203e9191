package planner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/text"
)

func showFlag(path string) string { return "--show " + text.Quote(rule.QuotePath(path)) }

// hideFiles hides the .env files, and what the patterns of deny_read match.
func hideFiles(v *view, cwd string, paths []string, patterns map[string]string) error {
	for _, path := range paths {
		pattern := patterns[path]
		if pattern == "" {
			g := plan.HideEnvFile(showFlag(strings.TrimPrefix(path, v.project.Path+"/")))
			g.Content = v.secrecy.PublicPart(path)
			for g.Path = range v.appearances(path) {
				v.guard(g)
			}
			continue
		}
		g := plan.HideDenied(pattern)
		if fspath.Within(cwd, path) {
			return hint.With(fmt.Errorf("deny_read's %s hides the current directory", pattern),
				"change to another, or: %s", g.Fix)
		}
		v.hide(path, g.Reason, g.Fix)
		// What is mounted under a path that is not itself in view would not be covered.
		v.mounts = slices.DeleteFunc(v.mounts, func(m plan.Mount) bool {
			return !m.Private && m.Kind != plan.Tmpfs && m.Path != path && fspath.Within(m.Path, path)
		})
	}
	return nil
}

// hideSecrets guarantees that a secret is out of view unless the user named that very path, or works in it.
func hideSecrets(v *view, secrets []host.Secret, shares []host.Share) error {
	for _, secret := range secrets {
		shared := slices.ContainsFunc(shares, func(s host.Share) bool { return s.Path == secret.Path })
		asked := shared || v.secrecy.Shown(secret.Path)
		switch {
		case fspath.Within(v.project.Path, secret.Path): // if it holds asb's settings, protectOwnFiles sees to them
		case asked && !secret.Own:
		default:
			if err := hideSecret(v, secret); err != nil {
				return err
			}
		}
	}
	return nil
}

func hideSecret(v *view, secret host.Secret) error {
	for path, m := range v.appearances(secret.Path) {
		below := func(m plan.Mount) bool { return m.Path != path && fspath.Within(m.Path, path) }
		if i := slices.IndexFunc(v.mounts, below); i >= 0 {
			return hint.With(
				fmt.Errorf("cannot hide %s under %s while %s is in view", secret.Path, m.Path, v.mounts[i].Path),
				"share less than %s", text.Quote(m.Path))
		}
	}
	fix := showFlag(secret.Path)
	if secret.Own {
		fix = ""
	}
	v.hide(secret.Path, secret.What, fix)
	v.fixLinks(secret.Place, secret.What)
	return nil
}

// hideUsersOwn takes the user's other directories out of the system's view.
func hideUsersOwn(v *view, paths []string) {
	for _, path := range paths {
		v.hide(path, "yours, and no part of the system", "--ro "+text.Quote(path))
	}
}

// protectOwnFiles keeps a command from changing what the next run of asb does. A team's config stays
// writable for git: config holds a change back until the user approves it.
func protectOwnFiles(v *view, self string, configs []host.Place, teamConfig bool) error {
	const reason = "asb's settings"
	v.protect(host.Place{Path: self, Exists: true}, "asb's own binary")
	for _, file := range configs {
		if teamConfig && file.Path == filepath.Join(v.project.Path, config.ProjectFile) {
			continue
		}
		coverable := file.Exists || filepath.Base(file.Path) == config.ProjectFile
		if coverable && fspath.Within(file.Path, v.project.Path) {
			file.Exists = true // what appears has to be approved, and is covered from then on
			v.protect(file, reason)
			continue
		}
		for _, m := range v.appearances(file.Path) {
			if m.Writable && !file.Exists {
				return hint.With(
					fmt.Errorf("%s is writable, so the command could create asb's settings at %s", m.Path, file.Path),
					"create them first, so that they can be hidden: asb init")
			}
		}
		v.hide(file.Path, reason, "")
		v.fixLinks(file, reason)
	}
	return nil
}
