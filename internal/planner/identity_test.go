package planner

import (
	"testing"

	"asb/internal/host"
)

func TestUserFromADirectoryServiceIsNamed(t *testing.T) {
	const root = "root:x:0:0::/root:/bin/sh\n"
	b := &builder{
		facts: host.Facts{
			User: host.User{UID: 70001, GID: 70002, Name: "ada", Home: "/u/ada", RealHome: host.Place{Path: "/u/ada"}},
		},
	}
	b.facts.System.Accounts = host.Accounts{Passwd: root, Group: "root:x:0:\n"}
	if err := b.identity(); err != nil || len(b.Files) != 2 {
		t.Fatal(b.Files, err)
	}
	if got := b.Files[0].Content + b.Files[1].Content; got != "ada:x:70001:70002::/u/ada:/bin/sh\n"+root+"ada:x:70002:\nroot:x:0:\n" {
		t.Fatal(got)
	}
}
