package git

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"asb/test/harness"
)

func TestAcceptBringsOverWhatIsChosen(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Asb("accept", "--json").OK().Prints("[]")
	w.Host("git config pull.rebase true && git config user.name Old").OK()
	w.Inside("git remote add up ../up && git config core.pager 'evil\x1b[2J' && git config --unset pull.rebase").
		OK().
		Has("asb accept")
	w.Inside("git config user.name New").OK()
	var held []struct {
		Name, Kind  string
		RunsProgram bool
	}
	harness.Must(t, json.Unmarshal([]byte(w.Asb("accept", "--json").OK().Stdout), &held))
	for _, item := range held {
		if item.RunsProgram != (item.Name == "core.pager") || (item.Kind == "remote") != (item.Name == "remote.up") {
			t.Errorf("%+v", item)
		}
	}
	before := w.Read(".git/config")
	w.Asb("accept").OK().Has("remote.up", "core.pager", "pull.rebase", "- \tname = Old", "+ \tname = New").Lacks("\x1b")
	w.Asb("accept", "--dry-run", "--yes").OK()
	w.Asb("accept", "up").Exits(125).Has("--yes")
	w.Asb("accept", "--yes", "up", "typo").Exits(125).Has("typo")
	if len(held) != 4 || w.Read(".git/config") != before {
		t.Fatalf("%d items are held, or the config changed", len(held))
	}
	w.Asb("accept", "--yes", "up", "pull.rebase", "user.name").OK()
	w.Host("git remote; git config --get-all --local user.name; git config pull.rebase; git config core.pager").
		Prints("up\nNew")
	w.Asb("accept", "--discard", "--yes").OK().Has("discarded core.pager")
	w.Asb("accept").OK().Has("nothing is held")
	w.Host("git config core.pager").Fails()
}

func TestAcceptWritesTheBytesThatItShowed(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Host(install(".git/hooks/pre-commit", "mine")).OK()
	w.Inside(install(".git/hooks/pre-commit", "shown") + " && " + install(".git/hooks/pre-push", "declined")).OK()
	term := w.Terminal(w.Command(harness.Binary(), "accept"))
	term.Expect("echo shown")
	term.Expect("[y/N]")
	w.Inside(install(".git/hooks/pre-commit", "swapped")).OK()
	term.Type("y\n")
	term.Expect("[y/N]")
	term.Type("n\n")
	term.Wait()
	w.Host(commit + "; test ! -e .git/hooks/pre-push").OK().Has("shown")
	w.Host("cat ~/.local/state/asb/projects/*/quarantine/replaced-*/held/pre-commit").Has("mine")
}

func TestAcceptFollowsNoLink(t *testing.T) {
	w := repository(t)
	w.Host("git init -q sub && mkdir ~/elsewhere").OK()
	w.Inside("echo x > sub/.git/hooks/pre-commit").OK()
	w.Host("rm -r sub/.git/hooks && ln -s ~/elsewhere sub/.git/hooks").OK()
	w.Asb("accept", "--yes").Exits(125)
	w.Host("ls ~/elsewhere; rm sub/.git/hooks").Prints("")
	w.Asb("accept", "--yes").OK()
	w.Host("cat sub/.git/hooks/pre-commit").Prints("x")
}

func TestAcceptTakesWhatTheFirstReleaseHeld(t *testing.T) {
	w := repository(t)
	w.Inside("git init -q sub").OK()
	projects, _ := filepath.Glob(w.Path("~/.local/state/asb/projects/*"))
	batch := projects[0] + "/quarantine/20260101-120000-project-ab12/"
	w.Write(batch+"1/sub/.git/hooks/pre-commit", "old hook")
	w.Write(batch+"config-0", w.Read(".git/config")+
		"[remote \"up\"]\nurl = ../up\n[core]\nexcludesfile = /run/asb/git/0/ignore\n[commit]\ngpgsign = false\n")
	w.Write("~/.local/state/asb/homes.lock", "") // as each start of that release leaves it
	w.Asb("accept", "--yes").OK().Lacks("excludesfile", "gpgsign")
	w.Host("git remote; cat sub/.git/hooks/pre-commit").Prints("up\nold hook")
	w.Asb("accept").OK().Has("nothing is held")
}
