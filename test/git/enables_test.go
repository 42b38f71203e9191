package git

import (
	"testing"

	"asb/test/harness"
)

func TestAcceptShowsWhatASettingSwitchesOn(t *testing.T) {
	linuxOnly(t)
	hook := "mkdir -p hk && " + install("hk/pre-commit", "the code")
	for name, script := range map[string]string{
		"hooks":            hook + " && git config core.hooksPath hk",
		"optional hooks":   hook + " && git config core.hooksPath ':(optional)hk'",
		"a linked hook":    hook + " && mkdir l && ln -s ../hk/pre-commit l && git config core.hooksPath l",
		"a program":        hook + " && git config core.fsmonitor 'sh hk/pre-commit'",
		"an alias":         hook + " && git config alias.st '!./hk/pre-commit'",
		"an include":       hook + " && git config -f more core.hooksPath hk && git config include.path ../more",
		"a hook's target":  hook + " && ln -s ../../hk/pre-commit .git/hooks",
		"a new repository": "git init -q n && cd n && " + hook + " && git config core.hooksPath hk",
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Inside(script).OK()
			w.Asb("accept", "--json").OK().Has(`"enables"`, "echo the code")
			w.Asb("accept", "--yes").OK().Has("it switches on", "hk/pre-commit", "| echo the code", "accepted")
		})
	}
}

func TestAcceptShowsNoKeyThatASettingNames(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Write("~/.ssh/key", "private words")
	w.Inside("ln -s " + w.Path("~/.ssh/key") + " link && git config core.sshCommand 'ssh -i ~/.ssh/key -F ./link'").OK()
	w.Asb("accept").OK().Has("core.sshcommand", "link, a link to").Lacks("private words")
}

func TestAcceptRefusesCodeThatChangedSinceItWasShown(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Inside("mkdir hk && " + install("hk/pre-commit", "shown") + " && git config core.hooksPath hk").OK()
	term := w.Terminal(w.Command(harness.Binary(), "accept"))
	term.Expect("echo shown")
	term.Expect("[y/N]")
	w.Write("hk/pre-commit", "#!/bin/sh\necho swapped\n")
	term.Type("y\n")
	term.Expect("has changed since it was shown")
	term.Wait()
	w.Host(commit).OK().Silent()
}

func TestAcceptKeepsEveryVersion(t *testing.T) {
	linuxOnly(t)
	const kept = "cat ~/.local/state/asb/projects/*/quarantine/earlier-*/held/*"
	w := repository(t)
	w.Host("git init -q n").OK()
	for _, version := range []string{"first", "second"} {
		w.Inside(install(".git/hooks/pre-commit", "own-"+version) + " && git config core.pager set-" + version +
			" && " + install("n/.git/hooks/pre-commit", "moved-"+version) +
			" && git -C n config core.pager nested-" + version + " && git -C n config alias." + version + " '!ls'").OK()
	}
	w.Host("git -C n config user.name Since").OK()
	w.Asb("accept", "--yes").OK().Has("earlier versions")
	w.Host("git config core.pager; git -C n config -l --local; cat .git/hooks/pre-commit n/.git/hooks/pre-commit").
		Has("own-second", "set-second", "moved-second", "nested-second", "alias.first", "alias.second", "Since").
		Lacks("-first")
	w.Host(kept).OK().Has("own-first", "set-first", "moved-first", "nested-first")
	w.Asb("accept").OK().Has("nothing is held")
}

func TestManySettingsAreOneItem(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Inside("seq -f '[a%g] b = 1' 5000 >> .git/config").OK()
	w.Asb("accept", "--yes").OK().Has("accepted .git/config")
	w.Host("git config a5000.b").Prints("1")
}

func TestAcceptShowsABoundedAmount(t *testing.T) {
	w := repository(t)
	w.Inside("git init -q n && for i in 1 2 3 4 5; do truncate -s 60M n/.git/hooks/h$i; done").OK()
	w.Asb("accept").OK().Has("not text", "other items first").Lacks(`\x00`)
}
