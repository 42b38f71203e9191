package view

import (
	"testing"
)

func TestProjectsThatAreRefused(t *testing.T) {
	w := world(t)
	for _, dir := range []string{"/", "~", "~/.."} {
		w.Host("cd " + dir + " && asb exec -- true").Exits(125).Has("cannot be a project")
	}
	w.Host("git init -q ~ && asb exec -- ls -A ~/.git").Fails()
}

func TestShares(t *testing.T) {
	w := world(t)
	w.Write("~/lib/x", "x\n")
	w.Write("docs/out/x", "x\n")
	w.Inside("cat ../lib/x && ! touch ../lib/y", "--ro", "../lib").OK()
	w.Inside("touch ../lib/y", "--rw", "../lib").OK()
	w.Inside("touch ok && ! touch docs/y && ! mv docs d", "--ro", "docs").OK()
	w.Inside("touch docs/out/y && ! touch docs/y", "--ro", "docs", "--rw", "docs/out").OK()
	w.Inside("touch docs/out/z && ! touch z", "--read-only", "--rw", "docs/out").OK()
	w.Host("ASB_WORKSPACE=~/lib asb exec -- touch ../lib/z && ls ../lib docs/out | tr -d '\n'").
		Prints("../lib:xyzdocs/out:xyz")
	w.Inside("true", "--ro", "../missing").Exits(125).Has("does not exist")
	w.Inside("true", "--ro", "/").Exits(125)
}

func TestSingleWritableFileIsRefusedWithAHint(t *testing.T) {
	w := world(t)
	w.Write("~/tool/state.json", "old\n")
	w.Inside("cat ~/tool/state.json", "--ro", "../tool/state.json").Prints("old")
	w.Inside("true", "--rw", "../tool/state.json").Exits(125).Has("--rw " + w.Path("~/tool"))
	w.Inside("sed -i s/old/new/ ~/tool/state.json", "--rw", "../tool").OK()
	w.Host("cat ~/tool/state.json").Prints("new")
}

func TestLinksPlantedInsideAddNoMount(t *testing.T) {
	w := world(t)
	w.Write("~/private/bin/tool", "#!/bin/sh\necho planted\n")
	w.Write("data/x", "")
	w.Inside("rm -r data && ln -s ~/private data && ln -s ~/private/bin bin && mkdir tools && " +
		"ln -s ~/private/bin/tool tools/tool").
		OK()
	w.Inside("true", "--ro", "data").Exits(125).Has("which a sandbox can change")
	const try = "PATH=~/project/bin:~/project/tools:$PATH asb exec -- ~/private/bin/tool"
	w.Host(try).Exits(127)
	w.Host("mkdir ~/other && cd ~/other && " + try).Exits(127)
	w.Host("cd ~/other && mkdir ~/bin && ln -s ~/private/bin/tool ~/bin && PATH=~/bin:$PATH asb exec -- tool").
		Prints("planted")
}

func TestSettingsWrittenInsideAllowNoHost(t *testing.T) {
	w := world(t)
	w.Write("env", "GOPROXY=https://mine.example.com/\n")
	w.Host("mkdir -p ~/.config/go && ln -s ~/project/env ~/.config/go/env").OK()
	for range 2 {
		w.Inside("cat ~/.config/go/env").Has("mine.example.com").Silent()
	}
	w.Inside("echo GOPROXY=https://planted.example.com/ > env").OK()
	w.Asb("exec", "--dry-run", "--json", "--", "true").OK().Lacks("planted.example.com")
	w.Inside("true").Has("a sandbox may have changed it")
	w.Host("touch env").OK()
	for range 2 {
		w.Inside("cat ~/.config/go/env").Has("planted.example.com").Silent()
	}
	w.Asb("exec", "--dry-run", "--json", "--", "true").OK().Has("planted.example.com")
}
