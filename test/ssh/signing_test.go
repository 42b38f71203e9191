package ssh

import (
	"testing"

	"asb/test/harness"
)

func signingWorld(t *testing.T) *harness.World {
	w := newWorld(t)
	w.Host(`set -e; git init -q
		for key in work other; do echo "$key@example.com $(cat ~/.ssh/$key.pub)"; done > ~/.ssh/signers
		git config --global gpg.format ssh; git config --global gpg.ssh.allowedSignersFile '~/.ssh/signers'
		git config --global commit.gpgsign true; git config --global tag.gpgsign true
		git config --global user.signingkey ~/.ssh/work.pub`).
		OK()
	return w
}

const (
	commit = "git commit -q --allow-empty -m inside"
	signer = "git log -1 --format='%G? %GS'"
)

func TestCommitsSignedInsideVerifyOutside(t *testing.T) {
	w := signingWorld(t)
	for _, c := range []struct{ setting, signer string }{
		{"--global user.signingkey ~/.ssh/work.pub", "work"},
		{"--global user.signingkey '~/.ssh/other'", "other"},
		{`--global user.signingkey "key::$(cat ~/.ssh/work.pub)"`, "work"},
		{"--local user.signingkey ~/.ssh/other.pub", "other"},
	} {
		w.Host("git config " + c.setting).OK()
		want := "G " + c.signer + "@example.com"
		w.Inside(commit+" && git tag -f -m tag v1 >&2 && "+signer, "--ssh-agent").
			OK().
			Prints(want).
			Lacks("unsigned", "git settings changed")
		w.Host("git verify-tag v1 && " + signer).OK().Prints(want)
	}
	w.Inside("cd /tmp && git init -q && "+commit+" && "+signer, "--ssh-agent").OK().Prints("G work@example.com")
	w.Inside(commit+" && cd /tmp && git init -q && "+commit).OK().Has("unsigned", "--ssh-agent")
	w.Host(signer).Prints("N")
}

func TestKeyOutOfTheAgentsReachLeavesCommitsUnsigned(t *testing.T) {
	w := signingWorld(t)
	configure(w, "ssh: {agent: true, keys: [other]}")
	w.Inside(commit).OK().Has("unsigned")
	configure(w, "ssh: {agent: true}")
	w.Host("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/disk; git config user.signingkey ~/.ssh/disk; " +
		"git config --global gpg.ssh.allowedSignersFile ~/.ssh/disk").
		OK()
	w.Inside(commit+" && cat /run/asb/gitconfig .git/config && grep -r . /run/asb/ssh").
		OK().
		Has("unsigned", "key::ssh-ed25519").
		Lacks("PRIVATE KEY")
}
