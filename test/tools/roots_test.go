package tools

import (
	"testing"
)

// The managers themselves cannot be installed without a network, so these are their layouts.
func TestToolsInTheHome(t *testing.T) {
	w := world(t, "bash", "node")
	w.Write("~/.nvm/versions/node/v20/bin/node", "#!/bin/sh\necho nvm; exec "+realPath(t, "node")+" \"$@\"\n")
	w.Write("~/.pyenv/shims/python", "#!/bin/sh\nexec ~/.pyenv/libexec/pyenv\n")
	w.Write("~/.pyenv/libexec/pyenv", "#!/bin/sh\necho pyenv\n")
	w.Write("~/.cargo/bin/cargo", "#!/bin/sh\nexec ~/.rustup/toolchains/stable/bin/cargo\n")
	w.Write("~/.rustup/toolchains/stable/bin/cargo", "#!/bin/sh\necho rustup\n")
	w.Write("~/.local/share/mise/installs/deno/2/bin/deno", "#!/bin/sh\necho mise\n")
	w.Write("~/.local/share/fnm/node-versions/v22/installation/bin/yarn", "#!/bin/sh\necho fnm\n")
	w.Write("~/.local/share/some-agent/1.0/node_modules/agent/cli",
		"#!/bin/sh\ncat $(dirname $(readlink -f $0))/../dependency/text\n")
	w.Write("~/.local/share/some-agent/1.0/node_modules/dependency/text", "agent\n")
	w.Write("~/go/bin/gopls", "#!/bin/sh\necho go\n")
	w.Write("~/../opt/tool/bin/tool", "#!/bin/sh\ncat $(dirname $0)/../lib/text\n")
	w.Write("~/../opt/tool/lib/text", "prefix\n")
	for _, path := range []string{".cargo/credentials.toml", ".cargo/registry/x", "go/src/x", ".nvm/.cache/x",
		".nvm/versions/node/v20/etc/npmrc", ".local/share/x", "../opt/tool/token"} {
		w.Write("~/"+path, "# planted\n")
	}
	w.Host(`cd; mkdir -p .local/bin .local/state/fnm_multishells &&
		ln -s ../share/some-agent/1.0/node_modules/agent/cli .local/bin/agent &&
		ln -s ~/.local/share/fnm/node-versions/v22/installation .local/state/fnm_multishells/1`).
		OK()
	onPath(w, "~/.nvm/versions/node/v20/bin", "~/.pyenv/shims", "~/.cargo/bin", "~/.local/bin", "~/go/bin",
		"~/../opt/tool/bin", "~/.local/share/mise/installs/deno/2/bin", "~/.local/state/fnm_multishells/1/bin")
	const script = "node -p 1+1; python; cargo; deno; yarn; agent; gopls; tool"
	const want = "nvm\n2\npyenv\nrustup\nmise\nfnm\nagent\ngo\nprefix"
	w.Inside(script).Prints(want).Silent()
	w.Asb("bash", "-lc", script).Prints(want)
	w.Inside("grep -rs planted ~/..; touch ~/.cargo/bin/x ~/.rustup/toolchains/stable/x ~/.nvm/versions/node/v20/x " +
		"~/.local/bin/x 2>&1 | grep -c Read-only").
		Prints("4")
}

func TestRenamesAndLinksCrossDirectories(t *testing.T) {
	w := world(t, "python3")
	w.Write("a/.env", "pins its directory")
	w.Host("git init -q").OK()
	w.Inside(`for dir in . ~ /tmp; do (cd $dir && mkdir -p a b && touch a/x && python3 -c '
import os
os.rename("a/x", "b/x"); os.link("b/x", "a/y"); os.rename("b", "a/b")') || exit; done`).OK()
}

func TestProgramsRunFromTmp(t *testing.T) {
	w := world(t, "cc")
	w.Write("t.c", "int main(void) { return 7; }\n")
	w.Inside("cc -o /tmp/t t.c && /tmp/t").Exits(7)
	w.Asb("run", "--", "sh", "-c", "cc -o /tmp/t t.c && /tmp/t").Exits(7)
	w.Host("ASB_TMPFS_EXEC=0 asb exec -- sh -c 'cc -o /tmp/t t.c; /tmp/t; echo $?; cp /tmp/t $TMPDIR && $TMPDIR/t'").
		Exits(7).
		Prints("126")
}

// Nix reaches its store through a chain of links in the home, and then a link for each program.
func TestProfileOfLinksIntoAStore(t *testing.T) {
	w := world(t)
	w.Write("~/../store/a-hello/bin/hello", "#!/bin/sh\necho hello\n")
	w.Host(`cd ~/..; mkdir -p store/b-env/bin home/.local/state/profiles &&
		ln -s $PWD/store/a-hello/bin/hello store/b-env/bin &&
		ln -s $PWD/store/b-env ~/.local/state/profiles/1 && ln -s 1 ~/.local/state/profiles/now &&
		ln -s .local/state/profiles/now ~/.nix-profile`).
		OK()
	onPath(w, "~/.nix-profile/bin")
	w.Inside("hello").OK().Prints("hello")
}
