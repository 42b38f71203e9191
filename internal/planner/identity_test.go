package planner

import (
	"testing"

	"asb/internal/host"
)

func TestUserFromADirectoryServiceIsNamed(t *testing.T) {
	const root = "root:x:0:0::/root:/bin/sh\n"
	p := built(t, func(in *inputs) {
		in.facts.User = host.User{UID: 70001, GID: 70002, Name: "ada", Home: "/u/ada", RealHome: dirAt("/u/ada")}
	})
	got := map[string]string{}
	for _, f := range p.Files {
		got[f.Path] = f.Content
	}
	passwd, group := got["/etc/passwd"], got["/etc/group"]
	if passwd != "ada:x:70001:70002::/u/ada:/bin/bash\n"+root || group != "ada:x:70002:\nroot:x:0:\n" {
		t.Fatal(passwd, group)
	}
}
