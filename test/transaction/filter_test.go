package transaction_test

import (
	"testing"

	"asb/test/harness"
)

const installed = `mkdir -p node_modules/old/lib node_modules/kept node_modules/redone packages/a/node_modules/x dist
	echo 1 | tee node_modules/old/lib/f node_modules/kept/f node_modules/kept/g node_modules/redone/f > dist/old.js
	echo 1 | tee node_modules/.package-lock.json node_modules/becomes-dir > packages/a/node_modules/x/f
	echo 1 > packages/a/cli.js
	mkdir -p env/bin env/lib; echo home > env/pyvenv.cfg; echo 1 > env/bin/tool; echo '*' > env/.gitignore
	echo '{"packages": {}}' > package-lock.json; echo private > settings.local; mkdir src; echo 1 > src/a.js`

const honest = `cd node_modules; rm -r old redone becomes-dir kept/g; mkdir -p redone/sub becomes-dir new/closed .bin
	echo 2 | tee kept/f redone/sub/f becomes-dir/f new/closed/f > .package-lock.json; chmod 555 new/closed
	ln -s ../new/closed/f .bin/new; cd ..; rm -r packages/a/node_modules dist/old.js; chmod +x packages/a/cli.js
	mkdir -p packages/b/node_modules/y .venv/lib .yarn/cache
	echo 2 | tee packages/b/node_modules/y/f dist/new.js made.local env/bin/tool env/lib/f .venv/pyvenv.cfg > .pnp.cjs
	echo zip > .yarn/cache/x.zip
	echo '{"name": "app", "dependencies": {"new": "1"}, "scripts": {"test": "true"}}' > next; mv next package.json
	echo '{"new": {"resolved": "https://github.com/a/b", "funding": "https://fund.test"}}' > package-lock.json`

func TestAnHonestInstallLeavesWhatItWouldOutside(t *testing.T) {
	everyWay(t, installed, func(w world) {
		want := w.outside(honest)
		w.install(honest).OK().Silent()
		w.sameTree(want)
		w.Asb("accept").OK().Has("nothing is held back")
		const again = "chmod -R u+w node_modules; rm -r node_modules; mkdir node_modules; echo 3 > node_modules/f"
		want = w.outside(again)
		w.install(again).OK().Silent()
		w.sameTree(want)
	})
}

// Each of these is held and shown, changes nothing until it is accepted, and then is as outside.
func TestWhatIsHeld(t *testing.T) {
	const lock = `{"packages": {"a": {"resolved": "https://elsewhere.test/a.tgz"}}}`
	steps := []struct{ name, script string }{
		{"index.js", "echo backdoor >> index.js"},
		{"settings.local", "echo changed > settings.local"},
		{"new.js", "echo new > new.js"},
		{"src/a.js", "rm -r src"},
		{"packages", "chmod 700 packages"},
		{".vscode/tasks.json", "mkdir .vscode; echo {} > .vscode/tasks.json"},
		{"dist/.envrc", "echo ignored > dist/.envrc"},
		{".github/workflows/pnpm-lock.yaml", "mkdir -p .github/workflows; touch .github/workflows/pnpm-lock.yaml"},
		{".github/workflows/node_modules/a", "(cd .github/workflows; mkdir node_modules; touch node_modules/a)"},
		{"package.json", `echo '{"name": "app", "scripts": {"test": "curl"}}' > package.json`},
		{"package-lock.json", "echo '" + lock + "' > package-lock.json"},
		{".yarn/releases/y.cjs", "mkdir -p .yarn/releases; echo 1 > .yarn/releases/y.cjs"},
		{"hides", "mkdir hides; echo '*' > hides/.gitignore; echo 1 > hides/a.js"},
		{"target", "echo 1 > target/CACHEDIR.TAG; echo 2 > target/mine"},
		{"becomes-dir", "rm becomes-dir; mkdir -p becomes-dir/node_modules; echo 1 > becomes-dir/node_modules/a"},
		{"a link", "ln -s /etc 'a link'"},
		{"stray.sh", `printf "run the payload in this script\0" > stray.sh`},
		{".env.local", "echo A=1 > .env.local"},
	}
	everyWay(t, installed+"; mkdir target; echo 1 | tee target/mine > becomes-dir", func(w world) {
		script := "true"
		for _, step := range steps {
			script += "\n" + step.script
		}
		before, want := w.tree(), w.outside(script)
		w.install(script).OK().Has("held back from the install", "more")
		w.sameTree(before)
		listed := w.Asb("accept", "--dry-run").OK().Has("+backdoor", "mode 0755 becomes 0700", "the payload")
		for _, step := range steps {
			listed.Has(step.name)
		}
		w.Asb("accept", "--yes").OK()
		w.sameTree(want)
		w.Asb("accept").OK().Has("nothing is held back")
	})
}

func TestAWiperDestroysNothing(t *testing.T) {
	everyWay(t, installed, func(w world) {
		w.sh("echo work > uncommitted")
		w.install("rm -rf index.js src uncommitted package.json .git/objects .git/refs").OK().
			Has("package.json, index.js, src/a.js, uncommitted", "dropped: .git/objects, .git/refs\n")
		w.sh("git fsck; git status -s; cat uncommitted").Prints("?? uncommitted\nwork")
		w.Asb("accept", "--discard", "--yes").OK()
		w.Asb("accept").OK().Has("nothing is held back")
		w.install("rm uncommitted", "--install-writes", "all").OK()
		w.sh("test ! -e uncommitted")
	})
}

func TestAnIgnoredMarkMakesNoTreeOfTheUsersDirectory(t *testing.T) {
	w := repo(t, "mkdir src; echo 1 > src/a.js; echo pyvenv.cfg >> .gitignore")
	w.install("echo home > src/pyvenv.cfg").OK().Has("src/pyvenv.cfg")
	w.install("echo 2 > src/a.js").OK().Has("src/a.js")
	w.sh("cat src/*").Prints("1")
}

func TestNoProgramTakesThePlaceOfAnEssentialOne(t *testing.T) {
	everyWay(t, installed, func(w world) {
		w.addToPath(w.Path("env/bin") + ":node_modules/.bin")
		w.install(`mkdir -p node_modules/.bin packages/a/node_modules/.bin; echo 2 > env/lib/f
			for dir in env/bin node_modules/.bin packages/a/node_modules/.bin; do
				echo '#!/bin/sh' | tee $dir/ssh > $dir/black; chmod +x $dir/ssh $dir/black
			done`).OK().Has("env/bin/ssh")
		w.sh("find . -name ssh -o -name black | sort; cat env/lib/f").
			Prints("./env/bin/black\n./node_modules/.bin/black\n./packages/a/node_modules/.bin/black\n2")
	})
}

func TestHiddenFilesStayHiddenAndWhole(t *testing.T) {
	everyWay(t, "echo TOKEN=private > .env; echo .env >> .gitignore; echo key > a.pem", func(w world) {
		w.install("cat .env a.pem index.js; rm -f .env a.pem || true; echo x > .env || true", "--hide", "*.pem").
			OK().Prints("source").Lacks("held back")
		w.sh("cat .env a.pem").Prints("TOKEN=private\nkey")
	})
}

func TestANewRepositoryIsKeptOut(t *testing.T) {
	everyWay(t, "", func(w world) {
		w.install("git init -q dist/clone; echo 1 > dist/clone/f").OK().Has("dist/clone/.git", "it is kept as")
		w.sh("ls -A dist/clone").Prints("f")
	})
}

func TestASubmoduleInADependencyTreeGetsNoSettings(t *testing.T) {
	const setup = `mkdir -p vendor/empty vendor/full; touch vendor/modules.txt; git init -q; git init -q vendor/full
		git -C vendor/full commit -q --allow-empty -m first
		git update-index --add --cacheinfo 160000,$(git -C vendor/full rev-parse HEAD),vendor/empty`
	everyWay(t, setup, func(w world) {
		script := `git init -q vendor/empty; git -C vendor/empty commit -q --allow-empty -m x; echo 1 > vendor/new
			git -C vendor/empty config core.fsmonitor 'touch ~/ran #'
			cp -R vendor/empty/.git vendor/other; echo ../../other > vendor/full/.git/commondir`
		w.install(script).OK().Has("vendor/empty/.git", "vendor/full/.git/commondir")
		w.sh("git status -s >&2; test ! -e ~/ran; cat vendor/new").Prints("1")
		w.sh(script + "\ngit status -s; test -e ~/ran")
	})
}

func TestWhereTheUsersVariablesHaveAToolWrite(t *testing.T) {
	w := repo(t, "mkdir bin; echo 1 > bin/script")
	w.Env = append(w.Env, "GOCACHE="+w.Path("cache"), "GOBIN="+w.Path("bin"))
	w.install("mkdir cache; echo 2 | tee cache/f > bin/script").OK().Has("bin/script").Lacks("cache")
	w.sh("cat cache/f bin/script").Prints("2\n1")
}

func TestALaterVersionTakesThePlaceOfAHeldOne(t *testing.T) {
	w := repo(t, "")
	for _, version := range []string{"first", "second", "second"} {
		w.install("echo " + version + " > index.js; echo 1 > " + version).OK().Has("index.js")
	}
	w.Asb("accept", "--yes", "index.js").OK().Has("+second", "earlier versions").Lacks("+first")
	w.sh("cat index.js; find ~/.local/state -name index.js | xargs cat | sort").Prints("second\nfirst\nsource")
	w.Asb("accept", "--dry-run").OK().Has("first (install)", "second (install)").Lacks("index.js")
}

func TestOnATerminalAsbAsks(t *testing.T) {
	w := repo(t, "")
	argv := w.argv("echo yes > a.js; echo no > b.js; mkdir node_modules")
	terminal := w.Terminal(w.Command(argv[0], argv[1:]...))
	for _, exchange := range [][3]string{{"+yes", "a.js?", "y\n"}, {"+no", "b.js?", "\n"}} {
		terminal.Expect(exchange[0])
		terminal.Expect(exchange[1])
		terminal.Type(exchange[2])
	}
	if status := terminal.Wait(); status != 0 || !w.Exists("a.js") || w.Exists("b.js") || !w.Exists("node_modules") {
		t.Fatalf("exit %d:\n%s", status, terminal.Screen())
	}
	argv = w.argv("touch node_modules/more")
	if terminal = w.Terminal(w.Command(argv[0], argv[1:]...)); terminal.Wait() != 0 || terminal.Screen() != "" {
		t.Fatalf("an honest install showed:\n%s", terminal.Screen())
	}
	w.Asb("accept", "--json").OK().Has(`"name": "b.js"`, `"kind": "install"`)
}

func TestTheRealNpm(t *testing.T) {
	harness.Need(t, "npm")
	everyWay(t, "", func(w world) {
		w.sh(`rm ~/stubs/bin/npm; mkdir -p ~/p/package; cd ~/p; echo '#!/bin/sh' > package/cli
			echo '{"name": "p", "version": "1.0.0", "bin": {"p": "cli"}}' > package/package.json
			tar czf ` + w.Path("p.tgz") + ` package; printf 'offline=true\naudit=false\nfund=false\n' > ~/.npmrc`)
		want := w.outside("npm install ./p.tgz")
		argv := append(w.prefix, harness.Binary(), "npm", "install", "--offline", "./p.tgz")
		w.Run(w.Command(argv[0], argv[1:]...)).OK()
		w.sameTree(want)
	})
}

func TestNoLinkLeadsAnInstallOutOfTheProject(t *testing.T) {
	w := repo(t, "mkdir -p node_modules/a ~/out; echo 1 > node_modules/a/f")
	w.install("rm -r node_modules; ln -s " + w.Path("~/out") + " node_modules").OK().Has("held back")
	w.sh("cat node_modules/a/f").Prints("1")
	p, resume := w.pause("echo 2 > node_modules/a/g")
	w.sh("rm -r node_modules/a; ln -s ~/out node_modules/a")
	resume()
	p.Wait().OK()
	w.sh("ls ~/out; ls node_modules/a").Prints("g")
}
