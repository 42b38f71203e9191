package view

import (
	"fmt"
	"os"
	"testing"

	"asb/test/harness"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}

func TestEnvFiles(t *testing.T) {
	w := world(t)
	for _, path := range []string{".env", ".env.local", "apps/web/.env.production", "real/settings"} {
		w.Write(path, "planted\n")
	}
	for _, path := range []string{
		".env.example", ".env.local.sample", "node_modules/x/.env", "py/.env/pyvenv.cfg", ".envrc",
	} {
		w.Write(path, "public\n")
	}
	w.Host("ln -s real/settings .env.linked").OK()
	w.Asb("exec", "--dry-run", "--", "true").OK()
	w.Inside("cat .env .env.local apps/web/.env.production .env.linked real/settings").
		OK().
		Prints("").
		Has("hidden from the sandbox", "--show")
	w.Inside("cat .env.example .env.local.sample node_modules/x/.env py/.env/pyvenv.cfg .envrc | grep -c public").
		Prints("5").
		Silent()
	w.Inside("cat .env .env.local", "--show", ".env.local").Prints("planted")
	w.Inside("cat .env.linked", "--show", ".env.linked").Prints("planted")
	w.Inside(`for try in 'echo x > .env' 'rm .env' 'mv .env e' 'mv apps a' 'mv apps/web apps/w'; ` +
		`do sh -c "$try" 2>/dev/null && echo "$try"; done; true`).
		Prints("")
	w.Write("apps/api/.env", "planted\n")
	w.Inside("cat apps/api/.env").Prints("").Has("apps/api/.env")
}

func TestNothingWrittenInsideLiftsAHiding(t *testing.T) {
	w := world(t)
	w.Write("closed/.env", "planted\n")
	w.Write("target-file", "planted\n")
	w.Write(".env.test", "tracked\n")
	w.Host("git init -q && git add .env.test && ln -s target-file .env").OK()
	w.Inside(`cat .env.test; id=$(git hash-object -w /dev/null)
		git update-index --add --cacheinfo 100644,$id,closed/.env --cacheinfo 100644,$id,.env.later && rm .env &&
			chmod 0 closed`).OK().Prints("tracked")
	w.Write(".env.later", "planted\n")
	w.Inside("ln -s .env.later .env.shown").OK()
	w.Inside("chmod 755 closed; cat closed/.env target-file .env.later .env.test", "--show", ".env.shown").
		OK().
		Prints("tracked")
}

func TestDenyRead(t *testing.T) {
	w := world(t)
	for _, path := range []string{"secrets/a", "deep/er/key.pem", "~/lib/key.pem", ".env.test"} {
		w.Write(path, "planted\n")
	}
	w.Write("~/lib/code", "public\n")
	const script = "cat secrets/a deep/er/key.pem ~/lib/* .env.test 2>/dev/null"
	w.Inside(script+" | grep -c planted", "--ro", "../lib", "--show", ".env.test").Prints("4")
	w.Inside(script, "--ro", "../lib", "--show", ".env.test", "--hide", "secrets/**", "--hide", "*.pem", "--hide",
		w.Home+"/**/*.pem", "--hide", ".env.*").
		Prints("public")
}

func TestTheSearchGoesToTheEnd(t *testing.T) {
	w := world(t)
	for i := range 1100 {
		harness.Must(t, os.Mkdir(w.Path(fmt.Sprint("d", i)), 0o755))
	}
	w.Inside("true").OK().Silent()
	for _, dir := range []string{"d999/deep", "vendor/app", "target/app", "venv/app", "~/lib/app"} {
		w.Write(dir+"/.env", "planted\n")
	}
	w.Write("~/tool/bin/program", "")
	w.Write("~/tool/lib/deep/.env", "planted\n")
	w.Write("~/tool/lib/deep/code", "public\n")
	const script = `PATH=~/tool/bin:$PATH asb exec --ro ../lib "$@" \
		sh -c 'cat */*/.env ~/lib/*/.env ~/tool/*/*/code ~/tool/*/*/.env'`
	w.Host(script).OK().Prints("public").Has("hidden from the sandbox")
	w.Host("set -- --show '/**/.env'; " + script + " | grep -c planted").Prints("6")
}

func TestSecretsStayHiddenUnderASharedParent(t *testing.T) {
	w := world(t)
	for _, path := range []string{
		".ssh/id", ".aws/credentials", ".netrc", ".config/gcloud/x", ".docker/config.json", ".bash_history",
		"dotfiles/kube/config",
	} {
		w.Write("~/"+path, "planted\n")
	}
	w.Write("~/.config/asb/config.yaml", "# planted\n")
	w.Write("~/notes", "public\n")
	w.Host("ln -s dotfiles/kube ~/.kube").OK()
	w.Inside("cat ~/notes").Fails()
	for _, flag := range []string{"--ro", "--rw"} {
		w.Inside("cat ~/notes; grep -rs planted ~; ls -A ~/.local/state/asb; touch written", flag, w.Home).
			OK().
			Prints("public")
	}
	w.Inside("cat ~/.aws/credentials", "--ro", w.Path("~/.aws")).Prints("planted")
	w.Inside("cat ~/.netrc", "--ro", w.Home, "--show", w.Path("~/.netrc")).Prints("planted")
	w.Inside("true", "--ro", w.Path("~/.local/state/asb")).Exits(125).Has("asb's state")
}

func TestSettingsCannotBeWrittenInside(t *testing.T) {
	w := world(t)
	w.Write(".asb.yaml", "filesystem: {deny_read: [x]}\n")
	w.Inside("cat .asb.yaml && ! echo > .asb.yaml && ! rm .asb.yaml").OK().Has("deny_read")
	w.Write("~/.config/tool/x", "")
	w.Inside("true", "--rw", w.Path("~/.config")).Exits(125).Has("asb init")
	w.Inside("true", "--rw", w.Path("~/.config/tool")).OK()
}
