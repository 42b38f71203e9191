package settings

import (
	"fmt"
	"strings"
	"testing"

	"asb/test/harness"
)

const profiles = `profiles:
  dev:
    commands: [cat .env, 'printenv *']
    filesystem: {allow_read: [.env]}
    env: {set: {WHO: dev}}
    network: {allow: [dev.test]}
  other: {commands: [printenv HOME], env: {set: {WHO: other}}}
env: {set: {WHO: nobody}}
`

func account(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	w.Write("~/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	return w
}

func TestProfileGoesToItsCommandsAlone(t *testing.T) {
	w := account(t)
	w.Write(".env", "private\n")
	w.Write(userConfig, profiles)
	w.Asb("cat", ".env").Prints("private")
	w.Asb("head", ".env").Prints("")
	w.Inside("cat .env; head .env").Prints("")
	w.Asb("--profile", "dev", "head", ".env").Prints("private")
	w.Asb("--profile", "none", "cat", ".env").Prints("")
	w.Asb("printenv", "WHO").Prints("dev") // wherever in the file it stands
	w.Inside("echo $WHO").Prints("nobody")
	w.Asb("printenv", "HOME").Exits(125).Has("more than one profile: dev, other", "--profile dev")
	w.Asb("--profile", "dve", "true").Exits(125).Has(`unknown profile "dve"`, `did you mean "dev"`)
	w.Asb("config", "--", "cat", ".env").Has("# profile: dev", "config.yaml:4, profile dev")
	w.Asb("why", "--profile", "dev", "dev.test").OK().Has("profile dev")
	w.Asb("why", "dev.test").Exits(1)
	w.Asb("allow", "dev.test").OK().Has("added")
	w.Asb("allow", "--remove", "dev.test").OK()
	w.Asb("why", "--profile", "dev", "dev.test").OK()
}

func TestBrokenProfileStopsEveryCommand(t *testing.T) {
	w := account(t)
	for content, want := range map[string]string{
		"profiles: {p: {network: {publish: [x]}}}": "profile p",
		"profiles: {p: {comands: [a]}}":            `did you mean "commands"`,
		"profiles: {p: {profiles: {}}}":            "unknown key", "commands: [a]": "belongs in a profile",
		"profiles: {none: {}}": "cannot be a profile's name",
		"profiles: [p]":        "expected keys and values", "profiles: {'a b': {}}": "not a profile's name",
		"profile: p": "ASB_PROFILE",
	} {
		w.Write(userConfig, content)
		w.Asb("true").Exits(125).Has("config.yaml:1", want)
	}
}

func TestProjectCannotBorrowAProfileUnapproved(t *testing.T) {
	w := account(t)
	w.Write(".env", "private\n")
	w.Write(userConfig, profiles)
	w.Write(".asb.yaml", "profiles: {dev: {commands: [head .env]}}")
	w.Asb("head", ".env").Prints("").Has("not approved")
	w.Asb("trust", "--yes").OK()
	w.Asb("head", ".env").Prints("private")
}

func TestLocalLayerIsForOneRepositoryAndAboveItsConfig(t *testing.T) {
	w := account(t)
	w.Write(".asb.yaml", "filesystem: {cwd: ro}\n")
	w.Host("git init -q; git add .; git commit -qm first; git worktree add -q ../second; git init -q ../other").OK()
	w.Asb("allow", "--local", "mine.test").OK().Has(".config/asb/projects/project-")
	w.Host("git status --porcelain").Prints("")
	w.Asb("why", "mine.test").OK().Has("projects/project-")
	w.Host("cd ../second && asb why mine.test").OK()
	w.Host("cd ../other && asb why mine.test").Exits(1)
	w.Inside("touch a").Fails()
	w.Host("echo 'filesystem: {cwd: rw}' >>$(ls ~/.config/asb/projects/*)").OK()
	w.Inside("touch a").OK()
	w.Asb("deny", "--local", "github.com").OK()
	w.Asb("why", "github.com").Exits(1).Has("asb deny --local --remove github.com")
}

func TestLocalLayerMadeInsideWidensNothing(t *testing.T) {
	w := account(t)
	w.Host("mkdir -p asb/projects ~/.config/asb ~/other; ln -s $PWD/asb/projects ~/.config/asb/projects").OK()
	name := strings.Fields(w.Host("cd ~/other; asb allow --local -n a.test | sed 's,.*/,,'").OK().Stdout)[0]
	w.Inside("echo 'network: {allow: [a.test]}' >asb/projects/" + name).OK()
	w.Host("cd ~/other; asb true").Exits(125).Has("asb trust --local")
	w.Host("cd ~/other; asb trust --local --yes && asb why a.test").OK()
}

func TestOptionalEntriesAreLeftOutOnce(t *testing.T) {
	w := account(t)
	const entries = "filesystem: {shares: [{path: ~/lib%s}]}\nsecrets: [{env: TOKEN, hosts: [github.com]%[1]s}]\n"
	w.Write(userConfig, fmt.Sprintf(entries, ""))
	w.Asb("true").Exits(125)
	w.Write(userConfig, fmt.Sprintf(entries, ", optional: true"))
	w.Asb("true").OK().Has("optional share", "optional secret TOKEN")
	w.Asb("true").OK().Silent()
	w.Write("~/lib/a", "shared\n")
	w.Env = append(w.Env, "TOKEN=private-0123456789")
	w.Inside("cat ~/lib/a; echo ${#TOKEN}; echo $TOKEN >&2").Prints("shared\n18").Lacks("private")
}

func TestSecretComesFromACommandOfTheUsersOwn(t *testing.T) {
	w := account(t)
	secret := func(command string) string {
		return "secrets: [{env: TOKEN, hosts: [github.com], command: " + command + "}]\n"
	}
	w.Write("~/bin/vault", "#!/bin/sh\npwd >>~/ran; echo private-0123456789\n")
	w.Write(userConfig, secret("["+w.Path("~/bin/vault")+"]"))
	w.Asb("exec", "--dry-run", "true").OK()
	w.Asb("why", "$TOKEN").OK().Has("brokered")
	w.Inside("echo ${#TOKEN}; echo $TOKEN >&2").Prints("18").Lacks("private")
	w.Host("cat ~/ran").Prints("/")

	w.Write(userConfig, secret("[sh, -c, 'echo locked >&2; exit 3']"))
	w.Asb("true").Exits(125).Has("locked", "exit status 3")
	w.Write(userConfig, secret("[yes]"))
	w.Asb("true").Exits(125).Has("more than 65536 bytes")
	w.Write(userConfig, secret("[false], optional: true"))
	w.Asb("true").OK().Has("left out")

	w.Write("vault", w.Read("~/bin/vault"))
	w.Write(userConfig, secret("["+w.Path("vault")+"]"))
	w.Asb("true").Exits(125).Has("a sandbox could have written")
	w.Write(userConfig, "")
	w.Write(".asb.yaml", secret("["+w.Path("~/bin/vault")+"]"))
	w.Asb("trust", "--yes").Exits(125).Has("put it in your own config")
	w.Host("cat ~/ran").Prints("/")
}

func TestApprovalsServeWorktreesAndBranches(t *testing.T) {
	w := account(t)
	w.Write(".asb.yaml", "env: {set: {A: one, B: same}}\n")
	w.Host("git init -qb main; git add .; git commit -qm one; git switch -qc two; sed -i s/one/two/ .asb.yaml; " +
		"git commit -qam two; git switch -q main").
		OK()
	w.Asb("trust", "--yes").OK()
	w.Host("git switch -q two; asb trust").
		Exits(125).
		Has("A=two", "the end of env.set: A=one", "1 setting that you approved last time").
		Lacks("env.set: B=same")
	w.Asb("trust", "--yes").OK()
	w.Host("git switch -q main; asb printenv A").Prints("one")
	w.Host("git worktree add -q ../second two; cd ../second; asb printenv A").Prints("two")
	w.Inside("git checkout -q two -- .asb.yaml").OK()
	w.Asb("printenv", "A").Prints("").Has("not approved")
	w.Asb("trust", "--revoke").OK()
	w.Host("git reset -q --hard; git worktree add -q --detach ../third; cd ../third; asb printenv A").
		Prints("").Has("not approved")
}
