package ssh

import (
	"strings"
	"testing"
)

const login = "ssh -o BatchMode=yes origin echo in"

func TestCloneAndPush(t *testing.T) {
	for _, mode := range []string{"transparent", "proxy"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			w.Env = append(w.Env, "ASB_NETWORK="+mode)
			w.Inside(`set -e; git clone -q origin:`+w.Root+`/repo.git clone; cd clone
				head -c 1000000 /dev/urandom > file; git add file; git commit -qm pushed; git push -q origin HEAD:main
				git clone -q "$(git remote get-url origin)" ../again; cmp file ../again/file`, "--ssh-agent").OK()
			w.Host("git -C $SERVER/repo.git log --format=%s main").Prints("pushed")
			w.Asb("logs").OK().Has(strings.Fields(w.Host("ssh-keygen -lf ~/.ssh/work.pub").Stdout)[1], "signed a login")
			w.Inside(login, "--ssh-agent", "--deny", "git.test").Fails()
			if w.Exists("ran-proxy") {
				t.Error("the user's ProxyCommand ran inside")
			}
		})
	}
}

func TestNothingWithoutTheFlag(t *testing.T) {
	w := newWorld(t)
	const look = "ssh-add -l; ssh -G origin | grep ^hostname"
	w.Inside(look, "--ssh-agent").Has("work (ED25519)", "git.test")
	w.Inside(look+"; SSH_AUTH_SOCK="+w.Root+"/agent ssh-add -l").Fails().Lacks("ED25519", "git.test")
}

func TestKeysLimitWhatSigns(t *testing.T) {
	w := newWorld(t)
	w.Write("work.pub", w.Read("~/.ssh/work.pub"))
	const use = "ssh-add -l; ssh-add -T work.pub || " + login
	configure(w, "ssh: {agent: true, keys: [other]}")
	w.Inside(use).Fails().Has("other (ED25519)", "Permission denied").Lacks("work (ED25519)")
	w.Asb("logs", "--blocked").Has("ssh.keys")
	configure(w, "ssh: {agent: true, keys: ['"+strings.Fields(w.Host("ssh-keygen -lf work.pub").Stdout)[1]+"']}")
	w.Inside(use + " && " + login).OK().Has("work (ED25519)").Lacks("other (ED25519)")
}

func TestAgentCannotBeChanged(t *testing.T) {
	w := newWorld(t)
	const change = "rm -f new; ssh-keygen -q -t ed25519 -N '' -C new -f new; ssh-add -D; ssh-add new"
	w.Inside(change, "--ssh-agent").Fails()
	w.Host("ssh-add -l").Has("work", "other").Lacks("new (")
	w.Host(change + "; ssh-add -l").OK().Has("new (").Lacks("work (")
}

// Two accounts on one server are told apart by the key that ssh offers first.
func TestAliasKeepsItsKeyAndNoPrivateKeyComesIn(t *testing.T) {
	w := newWorld(t)
	w.Host(`cd ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f disk
		printf '  IdentityFile ~/.ssh/work\n  IdentityFile ~/.ssh/disk\n' >> config`).
		OK()
	w.Inside("ssh -v -o BatchMode=yes origin true 2>&1 | grep Offering", "--ssh-agent").OK().
		Lacks(strings.Fields(w.Host("ssh-keygen -lf ~/.ssh/other.pub").Stdout)[1])
	const search = "grep -rls 'OPENSSH PRIVATE KEY' ~/.ssh /run /tmp /etc/ssh; true"
	w.Inside(search, "--ssh-agent").OK().Prints("")
	w.Host("grep -rl 'OPENSSH PRIVATE KEY' ~/.ssh").OK()
}

func TestKeyBoundToADestination(t *testing.T) {
	w := newWorld(t)
	w.Host(`set -e; cd ~/.ssh; ssh-add -qD; ssh-keygen -q -t ed25519 -N '' -f bound
		cp bound.pub $SERVER/authorized_keys
		echo "server $(cat $SERVER/host_key.pub)" > servers
		ssh-add -q -H servers -h server bound; cp bound.pub ~/project`).
		OK()
	w.Inside(login, "--ssh-agent").OK().Prints("in")
	w.Inside("ssh-add -T bound.pub", "--ssh-agent").Fails()
}

func TestNoAgentStopsTheRun(t *testing.T) {
	newWorld(t).Host("SSH_AUTH_SOCK= asb exec --ssh-agent true").Exits(125).Has("SSH_AUTH_SOCK", "ssh-add")
}
