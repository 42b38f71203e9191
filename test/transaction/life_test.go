package transaction_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

const writes = "mkdir -p node_modules/new; rm -rf node_modules/old; echo {} > package-lock.json; echo x > index.js"

const leftInState = "find ${XDG_STATE_HOME:-~/.local/state}/asb/projects/*/install -mindepth 1"

func TestAFailedInstallChangesNothing(t *testing.T) {
	everyWay(t, installed, func(w world) {
		before := w.tree()
		w.install(writes + "; exit 3").Exits(3).Has("the project is as it was")
		w.install(writes+"; trap 'exit 0' TERM; sleep 60 & wait", "--timeout", "1").Exits(124)
		w.sameTree(before)
		w.sh(leftInState).Prints("")
		w.Asb("accept").OK().Has("nothing is held back")
	})
}

// npm audit fix ends with status 1 while any advisory is left, and npm install-test when a test fails.
func TestAnInstallThatOnlyReportsAFindingComesOver(t *testing.T) {
	w := repo(t, installed)
	const mends = "echo mended > node_modules/mended; echo hostile > index.js; "
	for _, failed := range [][]string{{"audit", "fix", mends + "exit 2"}, {"update", mends + "exit 1"}} {
		w.Asb(append([]string{"npm"}, failed...)...).Fails().Has("the project is as it was")
		w.sh("test ! -e node_modules/mended")
	}
	for _, verb := range []string{"audit fix", "it", "cit"} {
		w.Asb(slices.Concat([]string{"npm"}, strings.Fields(verb), []string{mends + "exit 1"})...).
			Exits(1).Has("held back", "index.js")
		w.sh("cat index.js node_modules/mended; rm node_modules/mended").Prints("source\nmended")
	}
}

// From version 11 pnpm ends so when a new dependency has a build script.
func TestAnInstallThatAwaitsApprovalComesOver(t *testing.T) {
	everyWay(t, installed, func(w world) {
		w.Write("~/stubs/bin/pnpm", stub)
		add := func(program, script string) harness.Result {
			argv := slices.Concat(w.prefix, []string{harness.Binary(), program, "add"},
				[]string{"mkdir -p web/node_modules; cd web/node_modules; touch added; " + script})
			return w.Start(w.Command(argv[0], argv[1:]...)).Wait()
		}
		const awaits, dropped = `echo '{"ignoredBuilds": ["a@1"]}' > .modules.yaml; `, "the project is as it was"
		add("npm", awaits+"exit 1").Exits(1).Has(dropped)
		add("pnpm", awaits+"exit 2").Exits(2).Has(dropped)
		add("pnpm", `echo '{"ignoredBuilds": []}' > .modules.yaml; exit 1`).Exits(1).Has(dropped)
		add("pnpm", "mkfifo .modules.yaml; exit 1").Exits(1).Has(dropped)
		w.sh("test ! -e web")

		add("pnpm", awaits+"echo hostile > ../../index.js; exit 1").Exits(1).Has("held back", "index.js")
		w.sh("cat index.js; rm web/node_modules/added").Prints("source")
		add("pnpm", "chmod 600 .modules.yaml; exit 1").Exits(1).Has(dropped) // the record is the last install's
		w.sh("test ! -e web/node_modules/added")
	})
}

func TestAKilledInstallChangesNothing(t *testing.T) {
	everyWay(t, installed, func(w world) {
		before := w.tree()
		p, _ := w.pause(writes)
		w.sameTree(before)
		harness.Must(w.T, p.Process.Kill())
		p.Wait()
		w.Inside("true").OK()
		w.sameTree(before)
		w.sh(leftInState).Prints("")
	})
}

func TestAnApplyThatStopsIsFinishedByTheNextAsb(t *testing.T) {
	everyWay(t, installed, func(w world) {
		const script = "mkdir node_modules/new; echo 2 | tee node_modules/.package-lock.json new.js > yarn.lock"
		want := w.outside(script + "; rm new.js")
		p, resume := w.pause(script)
		harness.Must(w.T, os.Chmod(w.Path("node_modules"), 0o555))
		resume()
		if w.copies { // which checks each file first, and so never begins on those
			p.Wait().OK().Has("held back", "node_modules/new")
			harness.Must(w.T, os.Chmod(w.Path("node_modules"), 0o755))
			w.Asb("accept", "--yes").OK()
			w.sh("test -d node_modules/new && cat node_modules/.package-lock.json").Prints("2")
			return
		}
		p.Wait().Exits(125).Has("permission denied", "the next asb")
		w.sh("! grep -q 2 node_modules/.package-lock.json")
		w.Inside("true").OK().Has("cannot be finished")
		harness.Must(w.T, os.Chmod(w.Path("node_modules"), 0o755))
		w.Inside("cat yarn.lock").OK().Prints("2").Has("finishing an install", "new.js")
		w.sameTree(want)
		w.Inside("true").OK().Silent()
	})
}

func TestTheUsersEditsDuringAnInstallStay(t *testing.T) {
	everyWay(t, installed, func(w world) {
		const theirs = `{"name": "app", "dependencies": {"new": "1"}, "scripts": {"test": "true"}}`
		const mine = `{"name": "mine", "scripts": {"test": "true"}}`
		p, resume := w.pause("echo '" + theirs + "' > package.json; rm -r dist; mkdir dist node_modules/new")
		w.sh("echo mine | tee index.js new.js dist/mine.js; rm src/a.js; mkdir .vscode; echo {} > .vscode/tasks.json")
		w.Write("package.json", mine)
		resume()
		p.Wait().OK().Has("held back", "package.json").Lacks("index.js", "tasks.json")
		w.sh("cat index.js new.js dist/mine.js package.json; ls src").Prints("mine\nmine\nmine\n" + mine)
		w.sh("test -d node_modules/new -a -e .vscode/tasks.json")
		w.Asb("accept", "--yes", "package.json").OK().Has("has changed in the project too", "+"+theirs)
		w.sh("cat package.json; grep -rl mine ${XDG_STATE_HOME:-~/.local/state}/asb/projects/*/quarantine").
			Has(theirs, "/package.json")
	})
}

func TestTwoInstallsTakeTurns(t *testing.T) {
	everyWay(t, "", func(w world) {
		first, resume := w.pause("mkdir node_modules; echo first > node_modules/log")
		argv := w.argv("echo second >> node_modules/log")
		cmd := w.Command(argv[0], argv[1:]...)
		said, err := os.Create(w.Path("~/said"))
		harness.Must(w.T, err)
		defer said.Close()
		cmd.Stderr = said
		second := w.Start(cmd)
		harness.Eventually(w.T, "the second install to wait", func() bool {
			return strings.Contains(w.Read("~/said"), "waiting for another install")
		})
		w.Inside("ls").OK().Lacks("node_modules") // other commands do not wait
		resume()
		first.Wait().OK()
		second.Wait().OK()
		w.sh("cat node_modules/log").Prints("first\nsecond")
	})
}

func TestFromASubdirectory(t *testing.T) {
	everyWay(t, installed, func(w world) {
		w.install("mkdir node_modules/new ../../node_modules/hoisted; echo 2 > ../../index.js", "-C", "packages/a").
			OK().Has("index.js")
		w.sh("test -d packages/a/node_modules/new -a -d node_modules/hoisted; cat index.js").Prints("source")
	})
}

func TestAGlobalInstallIsFilteredToo(t *testing.T) {
	w := repo(t, "")
	w.Asb("npm", "install", "-g", "echo 2 > index.js").OK().Has("held back", "index.js")
	w.sh("cat index.js").Prints("source")
}

func TestAWritableShareIsWrittenInPlace(t *testing.T) {
	everyWay(t, "mkdir ~/share", func(w world) {
		share := w.Path("~/share")
		w.install("echo 1 > "+share+"/f; echo 2 > index.js; exit 1", "--rw", share, "--rw", ".").Fails()
		w.sh("cat ~/share/f index.js").Prints("1\nsource")
	})
}

func TestWhatIsNoTransaction(t *testing.T) {
	w := repo(t, "")
	w.install("echo 1 > index.js", "--read-only").Fails().Lacks("held back")
	w.Asb("run", "npm", "install", "echo 2 > index.js").OK().Lacks("held back")
	w.Asb("diff").OK().Has("+2")
	w.Inside("npm install 'echo 3 > index.js'; true").OK().Lacks("held back")
	w.sh("cat index.js").Prints("3")
	w.Write("~/.config/asb/config.yaml", "install: {writes: all}")
	w.install("echo 4 > index.js").OK().Lacks("held back")
	w.Write(".asb.yaml", "install: {writes: dependencies}") // which needs no approval
	w.install("echo 5 > index.js").OK().Has("held back")
	w.sh("cat index.js").Prints("4")
}

func TestADryRunShowsTheTransaction(t *testing.T) {
	w := repo(t, "")
	w.install("true", "--dry-run").OK().Has("a transaction")
	w.install("true", "--dry-run", "--json").OK().Has(`"transaction": true`)
	w.install("true", "--dry-run", "--install-writes", "all").OK().Lacks("transaction")
	w.sh("! ls -d ~/.local/state/asb/projects/*/install")
}

func TestJoining(t *testing.T) {
	w := repo(t, "")
	t.Cleanup(func() { w.Asb("stop", "--name", "box") })
	w.Asb("start", "--name", "box").OK()
	w.install("echo 9 > index.js", "--name", "box").OK().Has("asb accept")
	w.Inside("grep -qx 9 index.js || echo 2 > index.js", "--name", "box").OK()
	w.install("mkdir node_modules; echo 3 > node_modules/f").OK()
	w.Inside("cat index.js node_modules/f", "--name", "box").OK().Prints("2\n3")
	w.Asb("restart", "--name", "box", "--install-writes", "all").OK()
	w.install("true", "--name", "box").OK().Lacks("transaction")
	w.Asb("stop", "--name", "box").OK()

	// What a joined command wrote there would be dropped or held with the install's.
	w.Env = append(w.Env, "ASB_NAME=installing")
	p, resume := w.pause("true")
	w.Inside("echo work > index.js").Exits(125).Has("is an install")
	resume()
	p.Wait().OK()
}

func TestAProjectThatIsRenamedMeanwhileGetsTheInstall(t *testing.T) {
	everyWay(t, "", func(w world) {
		p, resume := w.pause("mkdir node_modules; echo 2 > index.js")
		w.sh("mv $PWD ~/renamed; mkdir $PWD")
		resume()
		p.Wait().OK()
		w.sh("ls -A; cd ~/renamed; test -d node_modules; cat index.js").Prints("source")
		w.sh("mv ~/renamed ~/again; cd ~/again; asb accept --yes >&2; cat index.js").Prints("2")
	})
}

func TestAnInstallCanBeUndone(t *testing.T) {
	everyWay(t, "", func(w world) {
		p, resume := w.pause("echo {} > package-lock.json", "--snapshot")
		w.Write("index.js", "mine")
		resume()
		p.Wait().OK()
		w.sh("test -e package-lock.json; asb undo --yes >&2; test ! -e package-lock.json; cat index.js").Prints("mine")
	})
}

func TestASecretThatAppearsMeanwhileIsHidden(t *testing.T) {
	everyWay(t, "", func(w world) {
		gate := w.Path("~/gate")
		w.sh("mkdir ~/gate")
		// A layer shows the host's new files, and a copy has neither.
		p := w.start("touch "+gate+"/at; until [ -e "+gate+"/open ]; do sleep 0.02; done; n=0\n"+
			"while [ -s .env ] && [ $((n += 1)) -lt 600 ]; do sleep 0.05; done; cat .env notes || true", "--rw", gate)
		w.Await("~/gate/at")
		w.sh("echo TOKEN=private > .env; echo public > notes; touch ~/gate/open")
		result := p.Wait().OK().Lacks("private", "held back")
		if !w.copies {
			result.Prints("public").Has("hidden from the sandbox")
		}
		w.sh("cat .env").Prints("TOKEN=private")
	})
}
