package settings

import (
	"testing"

	"asb/test/harness"
)

// team is a project whose config is tracked, hides notes on main, and does not on two other branches.
func team(t *testing.T) *harness.World {
	w := harness.New(t)
	w.Write("~/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	w.Write("notes", "private\n")
	w.Write(".asb.yaml", "filesystem: {deny_read: [notes]}\n")
	w.Host(`git init -qb main; git add .asb.yaml; git commit -qm main
		git switch -qc laxer; echo 'filesystem: {deny_read: [other]}' >.asb.yaml; git commit -qam laxer
		git switch -qc without; git rm -q .asb.yaml; git commit -qm without; git switch -q main`).OK()
	return w
}

func TestTrackedConfigCanBeSwitchedAndStillHolds(t *testing.T) {
	t.Parallel()
	for _, change := range []string{
		"git switch -q laxer", "git merge -q without", ": >.asb.yaml; git add -u; git commit -qm empty",
	} {
		w := team(t)
		w.Inside(change + " && git status --porcelain -uno").OK().Prints("")
		w.Inside("cat notes").Prints("").Has("still applies: filesystem.deny_read: notes", "asb trust")
		w.Inside("cat notes").Prints("")
		w.Asb("deny", "--project", "a.test").OK() // an edit approves nothing
		w.Inside("cat notes").Prints("")
		w.Asb("trust", "--yes").OK().Has("the end of filesystem.deny_read: notes")
		w.Inside("cat notes").Prints("private").Lacks("still applies")
	}
}

func TestUsersOwnChangeOfATrackedConfigNeedsNoApproval(t *testing.T) {
	t.Parallel()
	for _, change := range []string{
		"git switch -q laxer", "git switch -q without", "asb block-path --project --remove notes",
	} {
		w := team(t)
		w.Inside("git switch -q without && git switch -q main && cat notes").OK().Prints("")
		w.Host(change).OK()
		w.Inside("cat notes").Prints("private").Lacks("still applies")
	}
}

func TestRestrictionThatNeededApprovalIsHeldToo(t *testing.T) {
	t.Parallel()
	w := team(t)
	w.Write(".asb.yaml", "network: {presets: [], allow: [a.test]}\n")
	w.Asb("trust", "--yes").OK()
	w.Asb("start").OK()
	w.Asb("sh", "rm", ".asb.yaml").OK()
	w.Asb("why", "github.com").Exits(1)
	w.Asb("why", "a.test").Exits(1) // what it granted goes at once
	w.Asb("stop").OK()
	w.Asb("why", "github.com").Exits(1)
	w.Asb("trust", "--yes").OK()
	w.Asb("why", "github.com").OK()
}

func TestSandboxCannotPutBackWhatWasApprovedOnce(t *testing.T) {
	t.Parallel()
	w := team(t)
	const wide = "env: {set: {A: granted}}\n"
	w.Write(".asb.yaml", wide)
	w.Asb("trust", "--yes").OK()
	w.Inside("echo $A").Prints("granted")
	w.Host("git checkout -q .asb.yaml").OK()
	w.Write("wide", wide)
	w.Inside("cp wide .asb.yaml").OK()
	w.Inside("echo $A").Lacks("granted").Has("not approved")
}
