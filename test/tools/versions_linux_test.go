package tools

import (
	"strings"
	"testing"
)

// Each layout is a manager's directory for versions, with a path in it for the version to be installed.
func TestVersionsAreInstalledIntoThePrivateHome(t *testing.T) {
	w := world(t)
	const each = `for dir in .nvm/versions/node .local/share/fnm/node-versions .volta/tools/image/node
		.local/share/pnpm/nodejs .cache/node/corepack/v1/pnpm .cache/ms-playwright .pyenv/versions
		.local/share/uv/python .conda/envs .rustup/toolchains
		.sdkman/candidates/java .rbenv/versions .local/share/mise/installs/node .asdf/installs/nodejs`
	inEach := func(script string) string {
		return strings.Join(strings.Fields(each),
			" ") + "; do (mkdir -p ~/$dir && cd ~/$dir && " + script + ") || exit; done | sort -u"
	}
	const list = `echo $(ls) $(cat */owner)`
	w.Host(inEach("mkdir v-1 && echo host >v-1/owner")).OK()
	w.Inside(inEach("mkdir v-2 && echo inside >v-2/owner && ! touch v-1/x 2>/dev/null && " +
		"! mv v-1 x 2>/dev/null && " + list)).
		Prints("v-1 v-2 host inside").
		Silent()
	w.Host(inEach(list)).Prints("v-1 host")

	w.Host(inEach("rm -r v-1 && mkdir v-3 && echo later >v-3/owner")).OK()
	w.Inside(inEach(list)).Prints("v-2 v-3 inside later").Silent()
	w.Host(inEach("mkdir v-2 && echo host >v-2/owner")).OK()
	w.Inside(inEach(list)).Prints("v-2 v-3 host later").Silent()

	w.Asb("run", "--", "sh", "-c", inEach("mkdir v-4 && echo run >v-4/owner && "+list)).
		Has("v-2 v-3 v-4 host later run")
	w.Inside(inEach(list)).Prints("v-2 v-3 host later")
}

func TestAManagersSettingsAndAliasesFollowTheHost(t *testing.T) {
	w := world(t)
	w.Write("~/.pyenv/version", "1\n")
	w.Write("~/.pyenv/versions/1/name", "one\n")
	w.Write("~/.pyenv/versions/2/name", "two\n")
	w.Host("ln -s 1 ~/.pyenv/versions/work").OK()
	const show = "cat ~/.pyenv/version ~/.pyenv/versions/work/name"
	w.Inside(show + "; echo 3 >~/.pyenv/version").OK().Prints("1\none")
	w.Host(show + "; echo 2 >~/.pyenv/version; ln -sfn 2 ~/.pyenv/versions/work").Prints("1\none")
	w.Inside(show).Prints("2\ntwo")
	w.Host("rm -r ~/.pyenv/versions/work ~/.pyenv/versions/2").OK()
	w.Inside("ls ~/.pyenv/versions").Prints("1")
}

func TestWhatASandboxLeavesDoesNotTakeAProgramsPlace(t *testing.T) {
	w := world(t)
	w.Write("~/.pyenv/shims/python", "#!/bin/sh\necho own python\n")
	w.Write("~/.local/share/pnpm/pnpm", "#!/bin/sh\necho own pnpm\n")
	w.Write("~/.local/share/pnpm/store/v11/files/00", "planted\n")
	onPath(w, "~/.pyenv/shims", "~/.local/share/pnpm", "~/.missing/bin", "~/.pyenv/versions/9/bin")
	w.Inside(`for dir in ~/.local/share/pnpm ~/.missing/bin ~/.pyenv/versions/9/bin ~/.pyenv/shims; do
		mkdir -p $dir; for name in python pnpm uname new; do printf '#!/bin/sh\necho left\n' >$dir/$name
		chmod +x $dir/$name; done
		done; python`).OK().Prints("left").Lacks("warning")
	w.Inside("python; pnpm; uname; new; grep -rs planted ~ /run/asb/tools").Prints("own python\nown pnpm\nLinux\nleft")
	w.Host("ls ~/.pyenv/shims; python").Prints("python\nown python")
}
