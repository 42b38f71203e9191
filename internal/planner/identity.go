package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"asb/internal/host"
	"asb/internal/plan"
)

func (b *builder) identity() error {
	caller, asked := b.facts.User, b.settings.Identity
	b.User = plan.User{UID: caller.UID, GID: caller.GID, Name: caller.Name, Home: caller.RealHome.Path}
	switch {
	case b.Root.Building:
		b.User = plan.User{Name: "root", Home: "/root"}
		return nil
	case asked.User != "":
		b.User.Name, b.User.Home = asked.User, "/home/"+asked.User
	default:
		b.links = append(b.links, caller.RealHome.Links...)
	}
	b.User.UID, b.User.GID = *cmp.Or(asked.UID, &caller.UID), *cmp.Or(asked.GID, &caller.GID)
	if strings.ContainsAny(b.User.Name+b.homeVariable()+b.shell(), ":\n") {
		return fmt.Errorf(
			"the user name %q, the home %q or the shell cannot be written in /etc/passwd",
			b.User.Name,
			b.homeVariable(),
		)
	}
	if b.Platform != plan.Darwin {
		b.accounts()
	}
	return nil
}

// homeVariable returns $HOME, which may lead to User.Home through a link.
func (b *builder) homeVariable() string {
	if b.User.Home == b.facts.User.RealHome.Path && b.Root.Source == "" && b.Platform != plan.Darwin {
		return b.facts.User.Home
	}
	return b.User.Home
}

func (b *builder) shell() string {
	if b.Root.Source != "" {
		return "/bin/sh"
	}
	return cmp.Or(b.facts.Env["SHELL"], "/bin/sh")
}

// accounts puts the user in the databases: a directory service is out of reach.
func (b *builder) accounts() {
	a, u := b.facts.System.Accounts, b.User
	if b.Root.Source != "" {
		a = b.req.Accounts
	}
	entry := []string{u.Name, "x", strconv.Itoa(u.UID), strconv.Itoa(u.GID), "", b.homeVariable(), b.shell()}
	if passwd := withEntry(a.Passwd, entry, 0, 2, 3, 5); passwd != a.Passwd {
		b.Files = append(
			b.Files,
			plan.File{Path: "/etc/passwd", Content: passwd, Mode: 0o644, Reason: "names the user"},
		)
	}
	if host.AccountName(a.Group, u.GID) == "" {
		group := withEntry(a.Group, []string{u.Name, "x", strconv.Itoa(u.GID), ""}, 0, 2)
		b.Files = append(
			b.Files,
			plan.File{Path: "/etc/group", Content: group, Mode: 0o644, Reason: "names the user's group"},
		)
	}
}

// withEntry returns a database in which entry is the only one with its name or id. An entry that
// agrees with it in the given fields stays as it is.
func withEntry(database string, entry []string, fields ...int) string {
	var others strings.Builder
	for line := range strings.Lines(database) {
		have := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		if len(have) != len(entry) || have[0] != entry[0] && have[2] != entry[2] {
			others.WriteString(line)
		} else if !slices.ContainsFunc(fields, func(i int) bool { return have[i] != entry[i] }) {
			return database
		}
	}
	return strings.Join(entry, ":") + "\n" + others.String()
}
