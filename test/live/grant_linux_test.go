package live

import (
	"strings"
	"testing"

	"asb/test/harness"
)

// running starts a sandbox, and returns a way to run scripts in it.
func running(w *harness.World, flags ...string) func(string) harness.Result {
	start(w, "web", flags...).OK()
	return func(script string) harness.Result { return w.Inside(script, "--name", "web") }
}

func TestGrantedPaths(t *testing.T) {
	w := world(t)
	for _, path := range []string{"~/src/lib/file", "~/note", "~/real/file", ".env", ".env.local"} {
		w.Write(path, "content")
	}
	w.Host("ln -s real ~/alias").OK()
	in := running(w)
	w.Asb("grant", "--dry-run", "--json", "--ro", "~/src/lib").OK().Has(`"path": "` + w.Path("~/src/lib"))
	in("cat ~/src/lib/file ~/note ~/alias/file .env").Lacks("content")

	w.Host("cd ~/src && asb grant --name web --ro lib --ro ../note --ro ~/alias --show .env").OK()
	in("cat ~/src/lib/file ~/note ~/alias/file .env .env.local").OK().Prints(strings.Repeat("content", 4))
	in("touch ~/src/lib/new || echo >>~/note || mv ~/src ~/moved").Fails()
	in("asb why ~/src/lib/file && asb why .env").OK().Has("read-only", "writable")
	w.Host("echo edited >new && mv new .env").OK()

	w.Asb("grant", "--rw", "~/src/lib").OK()
	in("echo made >~/src/lib/new; cat .env").OK().Prints("edited")
	w.Host("cat ~/src/lib/new").Prints("made")
	w.Asb("status").OK().Has("--rw " + w.Path("~/src/lib"))
	w.Asb("restart", "--name", "web").OK()
	in("cat ~/src/lib/file .env").Lacks("content", "edited")
}

// The oracle is a sandbox that was started with the flag.
func TestAGrantedRepositoryIsProtectedAsAtTheStart(t *testing.T) {
	const probe = `cd ~/lib; cat .env sub/a.pem file; ls .git/hooks | grep -v sample
		for p in .git sub .env; do mv $p moved 2>/dev/null && echo moved $p; done
		git config core.pager 'touch ran' && git config core.pager
		echo 'touch ran' >.git/hooks/pre-push; git status --short
		git -c user.name=a -c user.email=a@b commit -qm m --allow-empty && echo committed
		echo ../elsewhere >.git/commondir; ln -s ~/private link`
	var outputs []string
	for _, live := range []bool{false, true} {
		w := harness.New(t)
		w.Write("~/lib/.env", "secret")
		w.Write("~/lib/sub/a.pem", "secret")
		w.Write("~/lib/file", "public\n")
		w.Write("~/private/file", "secret")
		w.Host("git init -q; git init -q ~/lib").OK()
		w.Write("~/lib/.git/hooks/post-merge", "#!/bin/sh\n")
		flags := []string{"--hide", "~/lib/**/*.pem", "--hide", "~/lib/.env"}
		if !live {
			flags = append(flags, "--rw", "~/lib")
		}
		in := running(w, flags...)
		if live {
			w.Asb("grant", "--rw", "~/lib").OK().Has("hidden: " + w.Path("~/lib/sub/a.pem"))
		}
		outputs = append(outputs,
			in(probe).OK().Has("public", "post-merge", "touch ran", "committed").Lacks("secret", "moved").Stdout)
		w.Host("cd ~/lib/sub; echo secret >new; mv new a.pem").OK()
		harness.Eventually(t, "the guard is back", func() bool { return in("cat ~/lib/sub/a.pem").OK().Stdout == "" })
		w.Asb("stop", "--name", "web").OK().Has("commondir", "pre-push", "asb accept")
		w.Host("cd ~/lib; test ! -e .git/commondir -a ! -e .git/hooks/pre-push && " +
			"git log --oneline && cat .git/config").
			OK().
			Lacks("pager")
		w.Inside("true", "--ro", "~/lib/link").
			Exits(125).
			Has("which a sandbox can change")
		// so it was recorded as lent
	}
	if outputs[0] != outputs[1] {
		t.Errorf("at the start:\n%s\ngranted:\n%s", outputs[0], outputs[1])
	}
}

func TestAGrantedPathIsNeverSeenWithoutItsGuards(t *testing.T) {
	w := world(t)
	w.Write("~/lib/file", "")
	for _, name := range strings.Split("abcdefghijklmnopqrstuvwxyz", "") {
		w.Write("~/lib/"+name+".pem", "secret")
	}
	running(w, "--hide", "~/lib/*.pem")
	reader := w.Start(w.Command(harness.Binary(), "exec", "--name", "web", "sh", "-c",
		"touch reading; until test -e ~/lib/file; do :; done; read -r line <~/lib/z.pem; echo saw $line"))
	w.Await("reading")
	w.Asb("grant", "--ro", "~/lib").OK()
	reader.Wait().OK().Prints("saw")
}

func TestGrantsThatAreRefused(t *testing.T) {
	w := world(t)
	w.Write("~/lib/file", "content")
	w.Write("sub/file", "")
	w.Write("~/../outside/file", "")
	w.Host("ln -s ~/lib link").OK()
	w.Asb("grant", "--ro", "~/lib").Exits(125).Has("not running")
	in := running(w, "--deny", "denied.test")
	for flags, want := range map[string]string{
		"": "nothing to grant", "--ro ~/absent": "does not exist",
		"--ro link": "which a sandbox can change", "--rw ~/lib/file": "single file",
		"--ro ~/.local/state/asb": "cannot share", "--allow denied.test": "would stay out of reach",
		"--allow 'a b'": "--allow", "--memory 1g": "unknown flag",
		"--ro ~/../outside": "outside the home",
		"--ro ~":            "asb restart --name web --ro", "--ro sub": "asb restart --name web --ro",
		"--rw /usr/share": "asb restart --name web --rw",
	} {
		w.Host("asb grant " + flags).Exits(125).Has(want)
	}
	in("ln -s /tmp ~/lib").OK()
	w.Asb("grant", "--ro", "~/lib").Exits(125).Has("something of its own")
	in("test ! -e /tmp/file && rm ~/lib && touch sub/new").OK()
	w.Asb("grant", "--ro", "~/lib").OK()
	in("cat ~/lib/file").OK().Prints("content")
}

func TestGrantedHostsAndPorts(t *testing.T) {
	w := world(t)
	url := site(t)
	port := url[strings.LastIndex(url, ":")+1:]
	in := running(w, pinSite)
	in("curl -fs " + url + " || curl -fs localhost:" + port).Fails()
	w.Asb("grant", "--allow", "site.test", "--host-port", port, "--publish", "23010:3000").OK()
	w.Asb("allow", "unrelated.test").OK() // which reloads the rules
	in("curl -fs " + url + " && curl -fs localhost:" + port).OK().Prints("served\nserved")
	w.Write("index.html", "from web")
	in(
		"python3 -m http.server --bind 127.0.0.1 3000 >/dev/null 2>&1 & " +
			"until curl -s localhost:3000; do sleep 0.05; done",
	).OK()
	w.Host("curl -s localhost:23010").OK().Prints("from web")
	w.Asb("deny", "site.test").OK()
	in("curl -fs " + url).Fails()
}
