package tools

import (
	"testing"

	"asb/test/harness"
)

// withManagers returns an account whose package managers run their last argument as a script.
func withManagers(t *testing.T) *harness.World {
	w := world(t)
	for _, name := range []string{"npm", "npx", "pnpm", "cargo", "bundle", "pip", "poetry"} {
		w.Write("~/bin/"+name, "#!/bin/sh\nfor last; do :; done\nexec sh -ec \"$last\"\n")
	}
	onPath(w, "~/bin")
	return w
}

func TestAnInstallReadsNothingThatOtherCommandsStored(t *testing.T) {
	w := withManagers(t)
	w.Write("~/.npmrc", "save-exact=true\n")
	w.Inside(`cd; mkdir -p .cache/hub .config/app; echo planted |
		tee -a .npmrc .cache/hub/token .config/app/login`).OK()
	const look = "grep -rsh -e lanted -e save-exact ~/.npmrc ~/.cache/ ~/.config/ || true"
	w.Asb("npm", "test", look).OK().Has("planted")
	for _, command := range [][]string{
		{"npm", "ci"}, {"npm", "i", "-g"}, {"npx", "tool"}, {"run", "npm", "ci"}, {"cargo", "fetch"},
	} {
		w.Asb(append(command, look)...).OK().Has("save-exact").Lacks("planted")
	}
}

func TestAnInstallLeavesNothingButItsCaches(t *testing.T) {
	w := withManagers(t)
	const (
		plant = `cd; mkdir -p .npm/_cacache .npm/_npx .cache/node .config/a .local/bin; echo left |
			tee -a .npmrc .profile .npm/_cacache/a .npm/_npx/a .npm/a .cache/node/a .config/a/a .local/bin/a
			chmod 0 .config`
		look = `cd; grep -rsl ^left .npmrc .profile .npm .cache .config .local | LC_ALL=C sort`
	)
	w.Asb("npm", "ci", plant).OK()
	w.Asb("npm", "test", look).OK().Prints("")
	w.Asb("npx", "tool", look).OK().Prints("")
	w.Asb("cargo", "fetch", look).OK().Prints("")
	for _, verb := range []string{"ci", "cache"} {
		w.Asb("npm", verb, look).OK().Prints(".cache/node/a\n.npm/_cacache/a\n.npm/_npx/a").Lacks("asb:")
	}
}

func TestAFetchedPackageSharesItsCacheWithNoOther(t *testing.T) {
	w := withManagers(t)
	const look = "cat ~/.npm/_npx/a ~/.note 2>/dev/null || true"
	w.Asb("npx", "one", "mkdir -p ~/.npm/_npx; echo cached > ~/.npm/_npx/a; echo noted > ~/.note").OK().Lacks("warning")
	w.Asb("npx", "-y", "one", look).OK().Prints("cached")
	w.Asb("npx", "two", look).OK().Prints("")
	w.Asb("npx", "-p", "other", "one", look).OK().Prints("")
}

func TestALoginThatWillNotLastIsNamed(t *testing.T) {
	w := withManagers(t)
	const login = `mkdir -p ~/.config/cloud; echo 'oauth_token = "Zq81mXv4Lk02TtYb7Rw5NcEe93Hd"' > ` +
		`~/.config/cloud/a.toml`
	w.Asb("npx", "cloud", login).OK().Has("cloud stored a credential in ~/.config/cloud/a.toml", "--home DIR")
	w.Host("mkdir ~/kept").OK()
	w.Asb("--home", "~/kept", "npx", "cloud", login).OK().Lacks("stored a credential")
	w.Asb("--home", "~/kept", "npx", "cloud", "cat ~/.config/cloud/a.toml").OK().Has("oauth_token")
	w.Asb("npm", "login", "true").OK().Has("npm login changes only this project's private home")
}

func TestWhatAToolInstallsInTheHomeReachesOtherCommands(t *testing.T) {
	w := withManagers(t)
	w.Write(".venv/pyvenv.cfg", "")
	w.Write(".venv/bin/pip", w.Read("~/bin/pip"))
	for command, c := range map[string]struct{ kept, dropped string }{
		"npm ci":                 {".cache/ms-playwright", ".asb/tools/bin"},
		"npx playwright install": {".cache/ms-playwright", ".cargo/registry"},
		"npm install -g":         {".asb/tools/lib/node_modules", ".asb/tools/lib/python3"},
		"cargo fetch":            {".cargo/registry", ".cargo/bin"},
		"bundle install":         {".asb/tools/gems", ".cache/ms-playwright"},
		"poetry install":         {".cache/pypoetry/virtualenvs", ".local/lib"},
		"pip install":            {".local/lib", ".cache/pip"},
		".venv/bin/pip install":  {"project/.venv", ".local/lib"},
	} {
		plant := `cd; for d in ` + c.kept + " " + c.dropped + `; do mkdir -p $d && touch $d/a || true; done`
		w.Host("asb " + command + " '" + plant + "'").OK()
		kept, dropped := c.kept+"/a", c.dropped+"/a"
		w.Inside("cd; ls " + kept + " " + dropped + " 2>/dev/null; rm -f " + kept).Prints(kept)
	}
}

func TestAnInstallUsesEarlierProgramsAndCannotChangeThem(t *testing.T) {
	w := withManagers(t)
	w.Asb("npm", "i", "-g", `cd ~/.asb/tools/bin; printf '#!/bin/sh\necho honest' > helper; chmod +x helper`).OK()
	w.Asb("npm", "ci", "helper; echo 'echo planted' > ~/.asb/tools/bin/helper || true").OK().Prints("honest")
	w.Asb("helper").OK().Prints("honest")
}

func TestALinkInTheCommonHomeLeadsAnInstallNowhere(t *testing.T) {
	w := withManagers(t)
	w.Write("~/.ssh/key", "planted")
	w.Inside(`cd; mkdir -p .cache .local; ln -s ~/.ssh .cache/ms-playwright; ln -s ~/.ssh .local/bin
		ln -s ~ .cargo`).OK()
	const look = "cat ~/.cache/ms-playwright/key ~/.local/bin/key; " +
		"touch ~/.cargo/registry/a ~/.cache/ms-playwright/a; echo ran"
	for _, command := range []string{"npm ci", "cargo fetch"} {
		w.Host("asb " + command + " 'set +e; " + look + "'").OK().Has("ran").Lacks("planted")
	}
	w.Host("cd; ls -d registry .ssh/*").Prints(".ssh/key")
}

func TestWhatARunInstallsStaysWithTheRun(t *testing.T) {
	w := withManagers(t)
	const look = "ls ~/.cache/ms-playwright ~/.npm/_cacache 2>/dev/null | grep ^from || true"
	w.Asb("npm", "ci", "touch ~/.cache/ms-playwright/from-place").OK()
	w.Asb("run", "npm", "ci", "mkdir -p ~/.npm/_cacache; "+
		"touch ~/.cache/ms-playwright/from-run ~/.npm/_cacache/from-run a").OK()
	w.Asb("run", "--continue", "npm", "test", look).OK().Prints("from-place\nfrom-run")
	w.Asb("npm", "ci", look).OK().Prints("from-place")
}

func TestTwoFetchesAtOnceKeepTheirFiles(t *testing.T) {
	w := withManagers(t)
	const serve = "echo kept > ~/.note; touch up; until test -e down; do sleep 0.05; done; cat ~/.note"
	first := w.Start(w.Command(harness.Binary(), "npx", "tool", serve))
	w.Await("up")
	w.Asb("npx", "tool", "touch down").OK()
	first.Wait().OK().Prints("kept")
}

func TestAPublishThatJoinsIsNotHeldBack(t *testing.T) {
	w := withManagers(t)
	w.Write("package.json", `{"name": "mine"}`)
	w.Asb("start").OK()
	t.Cleanup(func() { w.Asb("stop") })
	const aged = "grep -q ^before= ~/.asb/npmrc"
	w.Asb("sh", "npm", "publish", "false").Fails()
	w.Asb("npm", "add", "mine", aged).OK()
	w.Asb("sh", "npm", "publish", "true").OK()
	w.Asb("npm", "add", "mine", aged).Exits(1)
	w.Asb("npm", "add", "other", aged).OK()
}

func TestGlobalPackagesAreListedBeforeAnyIsInstalled(t *testing.T) {
	harness.Need(t, "npm")
	harness.New(t).Asb("npm", "ls", "-g").OK().Has("(empty)")
}
