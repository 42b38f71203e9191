package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"asb/internal/config"
	"asb/internal/host"
	"asb/internal/plan"
)

func userInside(root plan.Root, caller host.User, asked config.Identity) plan.User {
	if root.Building {
		return plan.User{Name: "root", Home: "/root"}
	}
	u := plan.User{Name: caller.Name, Home: caller.RealHome.Path}
	u.UID, u.GID = *cmp.Or(asked.UID, &caller.UID), *cmp.Or(asked.GID, &caller.GID)
	if asked.User != "" {
		u.Name, u.Home = asked.User, "/home/"+asked.User
	}
	return u
}

// showIdentity shows the way to the home, and puts the user in the databases: a directory service is out of reach.
func showIdentity(f frame, v *view, caller host.User, accounts host.Accounts) {
	u := f.user
	if f.Root.Building {
		return
	}
	if u.Home == caller.RealHome.Path {
		v.link(caller.RealHome.Links...)
	}
	if f.onDarwin() {
		return
	}
	if f.onImage() {
		accounts = f.Accounts
	}
	entry := []string{u.Name, "x", strconv.Itoa(u.UID), strconv.Itoa(u.GID), "", f.homeVariable, f.shell}
	if passwd := withEntry(accounts.Passwd, entry, 0, 2, 3, 5); passwd != accounts.Passwd {
		v.generate("/etc/passwd", passwd, 0o644, "names the user")
	}
	if host.AccountName(accounts.Group, u.GID) == "" {
		group := withEntry(accounts.Group, []string{u.Name, "x", strconv.Itoa(u.GID), ""}, 0, 2)
		v.generate("/etc/group", group, 0o644, "names the user's group")
	}
}

// withEntry returns a database in which entry is the only one with its name or id. An entry that
// agrees with it in the given fields stays as it is.
func withEntry(database string, entry []string, fields ...int) string {
	var others strings.Builder
	for line := range strings.Lines(database) {
		have := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		sameNameOrID := len(have) == len(entry) && (have[0] == entry[0] || have[2] == entry[2])
		if !sameNameOrID {
			others.WriteString(line)
		} else if !slices.ContainsFunc(fields, func(i int) bool { return have[i] != entry[i] }) {
			return database
		}
	}
	return strings.Join(entry, ":") + "\n" + others.String()
}
