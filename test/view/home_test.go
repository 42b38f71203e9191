package view

import (
	"testing"
)

func TestHomeIsKeptPerProject(t *testing.T) {
	w := world(t)
	w.Inside("echo warm > ~/cache; echo $HOME").Prints(w.Home)
	w.Inside("cat ~/cache").Prints("warm")
	w.Host("mkdir ~/other && cd ~/other && asb exec -- cat ~/cache").Fails()
	w.Inside("echo brief > ~/brief; cat ~/cache", "--home", "tmp").Fails()
	w.Inside("cat ~/brief", "--home", "tmp").Fails()
	w.Write("~/named/.profile", "# mine\n")
	w.Inside("cat ~/.profile; touch ~/made", "--home", "../named").Prints("# mine")
	w.Host("ls ~/named; ls -A ~ ~/project | tr '\n' ' '").
		Prints("made\nproject\n" + w.Home + ": .local named other project  " + w.Project + ":")
}

func TestHostileHomeIsNotFollowed(t *testing.T) {
	w := world(t)
	w.Write("~/victim/git/ignore", "untouched\n")
	w.Inside(`cd; rm -rf .asb .profile; mkdir .profile; echo work > .profile/kept; ln -s ~/victim .config; ` +
		`ln -s ~/victim .asb
		ln -s ~/victim/git/ignore .gitconfig; mkfifo .npmrc; echo work > .cargo; chmod 500 .`).
		OK()
	w.Write("~/.config/git/ignore", "*.swp\n")
	w.Write("~/.gitconfig", "[user]\nname = Ada\n")
	w.Write("~/.npmrc", "fund=false\n")
	w.Write("~/.cargo/bin/tool", "#!/bin/sh\necho ran\n")
	w.Inside("cat ~/.config/git/ignore ~/.npmrc ~/.profile.*/kept ~/.cargo.*; git config user.name; tool").
		OK().
		Prints("*.swp\nfund=false\nwork\nwork\nAda\nran").
		Has("in the way")
	w.Host("find ~/victim -type f | xargs cat").Prints("untouched")
}

func TestChangesInsideLastUntilTheSettingsChange(t *testing.T) {
	w := world(t)
	w.Write("~/.gitconfig", "[user]\nname = Ada\n")
	w.Inside("git config --global user.name Inside").OK()
	w.Inside("git config user.name").Prints("Inside")
	w.Write("~/.gitconfig", "[user]\nname = Grace\n")
	w.Inside("git config user.name").Prints("Grace")
}

func TestHomeBehindALink(t *testing.T) {
	w := world(t)
	w.Write("~/disk/local/bin/tool", "#!/bin/sh\necho ran\n")
	w.Host(`ln -s home ~/../link && ln -s disk/local ~/.local && export HOME=${HOME%home}link && ` +
		`PATH=~/.local/bin:$PATH &&
		asb exec -- sh -c 'tool && mkdir -p ~/.local/share && cd ~/project && basename ~'`).
		OK().
		Prints("ran\nlink")
}

func TestAnotherIdentity(t *testing.T) {
	w := world(t)
	w.Host(`ASB_UID=4242 ASB_GID=4343 ASB_USER=ada asb exec -- sh -c 'id; getent passwd ada | cut -d: -f6; `+
		`touch ~/x made; echo $USER' && test -O made`).
		OK().
		Has("uid=4242(ada) gid=4343(ada)", "/home/ada\nada")
}

func TestEnvironment(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "MY_TOKEN=planted", "ANTHROPIC_API_KEY=planted-key", "EDITOR=vi", "LC_TIME=C",
		"GOPROXY=https://ada:planted@mirror.example.com,direct")
	w.Inside("env", "--name", "box").
		Lacks("planted").
		Has("EDITOR=vi", "LC_TIME=C", "ASB_SANDBOX=box", "mirror.example.com,direct")
	w.Inside("echo $MY_TOKEN $ANTHROPIC_API_KEY $NEW", "--env", "MY_TOKEN", "--env", "ANTHROPIC_API_KEY", "--env",
		"NEW=1").
		Prints("planted planted-key 1")
	w.Write("~/.config/asb/config.yaml", "env: {filter: false}\n")
	w.Inside("env").Has("MY_TOKEN=planted").Lacks("planted-key")
}

func TestManyFirstStartsAtOnce(t *testing.T) {
	w := world(t)
	w.Write("~/.gitconfig", "[user]\nname = Ada\n")
	w.Write("~/.cargo/bin/tool", "")
	w.Host("git init -q; for i in 1 2 3 4 5 6; do asb exec -- git config user.name & done; wait").
		Prints("Ada\nAda\nAda\nAda\nAda\nAda").
		Silent()
}
