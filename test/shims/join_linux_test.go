package shims

import "testing"

func TestJoinedCommandHasItsOwnVariables(t *testing.T) {
	w := world(t)
	defer w.Asb("stop")
	w.Host("DRY_RUN=0 CI=1 NAMED=kept asb start --env NAMED --env SET=too").OK()
	w.Host(`DRY_RUN=1 API_TOKEN=private asb sh sh -c 'echo $ASB_SANDBOX $DRY_RUN $CI $NAMED $SET $API_TOKEN'`).
		OK().Prints("project 1 kept too")
}

func TestJoinedCommandGetsNoMoreThanAlone(t *testing.T) {
	w := world(t)
	defer w.Asb("stop")
	w.Write(".env", "KEY=private")
	w.Write("~/lib/file", "shared")
	w.Write("deploy/key", "private")
	w.Write("~/bin/npm", "#!/bin/sh\necho $ASB_SANDBOX; cat ~/lib/file\n")
	w.Write("~/.config/asb/config.yaml", `profiles:
  dev: {commands: [sleep], filesystem: {allow_read: [.env]}}
  shy: {commands: [head], filesystem: {deny_read: [deploy]}}`)
	w.Host("asb start --ro ~/lib -- sleep 600").OK()
	w.Host("asb sh cat .env ~/lib/file").Prints("shared").Has("has filesystem.allow_read", "of its own")
	w.Asb("sh").Exits(125).Has("--profile dev")
	w.Asb("sh", "--profile", "dev", "cat", ".env").OK().Prints("KEY=private").Silent()

	w.Host("asb stop; asb start --ro ~/lib").OK()
	w.Asb("sh", "cat", "deploy/key").OK().Prints("private").Silent()
	w.Asb("sh", "head", "deploy/key").Lacks("private").Has("lacks filesystem.deny_read")
	w.Host("ASB_NETWORK=none asb sh true").OK().Has("lacks network.enabled")
	w.Asb("sh", "npm", "test").OK().Prints("project\nshared")
	w.Asb("sh", "npm", "ci").OK().Has("project-", "shared")
}

func TestJoinedCommandStaysWhereItWasTyped(t *testing.T) {
	w := world(t)
	defer w.Asb("stop", "--name", "web")
	w.Host("git init -q; git init -q ~/other; git init -q nested; mkdir sub; asb start --name web").OK()
	for _, dir := range []string{"~/other", "nested"} {
		w.Host("cd " + dir + "; asb exec --name web pwd").Exits(125).Prints("").Has("-C " + w.Project)
	}
	w.Host("cd sub; asb exec --name web pwd; cd; asb exec --name web pwd").OK().Prints(w.Path("sub") + "\n" + w.Project)
}
