package image

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
)

// addPrograms copies programs of the host's into ~/rootfs, with the libraries that they load.
func addPrograms(w *harness.World, names ...string) {
	w.T.Helper()
	harness.Need(w.T, append(names, "ldd")...)
	w.Host(`set -e; mkdir -p ~/rootfs/usr/bin; ln -sf /bin/env ~/rootfs/usr/bin/env
		for name in ` + strings.Join(names, " ") + `; do
			program=$(command -v $name); cp "$program" ~/rootfs/usr/bin/
			for library in $(ldd "$program" | grep -o '/[^ ]*'); do cp --parents "$library" ~/rootfs; done
		done`).OK()
}

func initGit(w *harness.World) {
	w.Write("~/.gitconfig", "[user]\nname = A\nemail = a@example.com\n")
	w.Host("git init -qb main && git commit -q --allow-empty -m first").OK()
}

// serveGreeter is an npm registry with one package, whose install script leaves a mark.
func serveGreeter(w *harness.World) (url string) {
	const manifest = `"name": "greeter", "version": "1.0.0", "bin": {"greet": "greet.js"}, ` +
		`"scripts": {"postinstall": "cp /etc/os-release built-on"}`
	w.Write("~/package/package.json", "{"+manifest+"}")
	w.Write("~/package/greet.js", "#!/usr/bin/env node\nconsole.log('hello from greeter')\n")
	archive := w.Host("tar czf - -C ~ package").OK().Stdout
	sum := sha512.Sum512([]byte(archive))
	mux := http.NewServeMux()
	mux.HandleFunc("/greeter.tgz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, archive) })
	mux.HandleFunc("/greeter", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s,
			"dist": {"tarball": "http://%s/greeter.tgz", "integrity": "sha512-%s"}}}}`, manifest, r.Host,
			base64.StdEncoding.EncodeToString(sum[:]))
	})
	server := httptest.NewServer(mux)
	w.T.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "registry.test", 1)
}

func TestNpmInstallsInAGitProject(t *testing.T) {
	w := newWorld(t)
	harness.Need(t, "npm")
	addPrograms(w, "node", "git")
	npm, _ := exec.LookPath("npm")
	cli, err := filepath.EvalSymlinks(npm)
	harness.Must(t, err)
	modules := filepath.Dir(filepath.Dir(cli))
	if filepath.Dir(modules) == "/usr/share/nodejs" { // Debian keeps npm's modules beside it
		modules = filepath.Dir(modules)
	}
	w.Host(fmt.Sprintf(`cp -r --parents %q ~/rootfs && ln -s %q ~/rootfs/usr/bin/npm`, modules, cli)).OK()
	initGit(w)
	w.Write("package.json", `{"dependencies": {"greeter": "1.0.0"}, "scripts": {"start": "greet"}}`)
	w.Write(".npmrc", "audit=false\nupdate-notifier=false\nregistry="+serveGreeter(w)+"\n")
	configure(w, "network: {allow: [registry.test], hosts: {registry.test: 127.0.0.1}}")

	image := w.Path("~/rootfs")
	w.Asb("exec", "--image", image, "--", "npm", "install").OK().Has("added 1 package")
	w.Host("cat node_modules/greeter/built-on").OK().Prints("ID=tiny")
	w.Inside("npm start --silent && git add package-lock.json && git commit -qm lock", "--image", image).
		OK().
		Prints("hello from greeter")
	w.Host("git show --format=%s --name-only").OK().Prints("lock\n\npackage-lock.json")
}

func TestGitProjectOnAReadOnlyImage(t *testing.T) {
	w := newWorld(t)
	addPrograms(w, "git")
	initGit(w)
	w.Host(`git worktree add -q ~/near && git worktree add -q ~/../far`).OK()
	w.Env = append(w.Env, "ASB_IMAGE="+w.Path("~/rootfs"), "ASB_READONLY=1")
	w.Inside("git config some.key value && git worktree prune && git commit -q --allow-empty -m second").OK()
	w.Inside("touch /made || touch /run/asb/made").Fails().Has("Read-only")
	w.Inside("touch .git/hooks/made").OK()
	w.Host("test -e .git/hooks/made").Fails()
	w.Host("git log -1 --format=%s; ls .git/worktrees; git config some.key").Prints("second\nfar\nnear")
}

// Images made for OSTree have such links at /home, /mnt and /opt.
func TestImageHasALinkAboveTheProject(t *testing.T) {
	for name, target := range map[string]string{
		"relative": "elsewhere", "absolute": "/elsewhere", "dangling": "nowhere",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			initGit(w)
			w.Write(".env", "TOKEN=secret")
			top := strings.Split(w.Project, "/")[1]
			w.Write("~/rootfs/elsewhere/own", "the image's")
			w.Host(fmt.Sprintf("cd ~/rootfs && ln -s %s %s && mv etc settings && ln -s /settings etc", target, top)).
				OK()
			w.Env = append(w.Env, "ASB_IMAGE="+w.Path("~/rootfs"))
			w.Inside("cat .env /etc/os-release /etc/hosts && touch made && touch .git/hooks/made").
				OK().
				Has("ID=tiny", "localhost").
				Lacks("secret")
			w.Host("test -e .git/hooks/made").Fails()
			w.Inside("cat .env", "--show", ".env").OK().Has("secret")
			if name != "dangling" {
				w.Inside("cat /" + top + "/own").OK().Prints("the image's")
			}
		})
	}
}

func TestWhatAsbGeneratesIsOnAnImageToo(t *testing.T) {
	w := newWorld(t)
	harness.Need(t, "ssh-agent", "ssh-keygen")
	addPrograms(w, "ssh-add")
	initGit(w)
	socket := w.Path("~/../agent.sock")
	agent := w.Start(w.Command("ssh-agent", "-D", "-a", socket))
	t.Cleanup(func() { _ = agent.Process.Kill(); agent.Wait() })
	w.Await(socket)
	w.Env = append(w.Env, "SSH_AUTH_SOCK="+socket, "TOKEN=0123456789abcdef", "ASB_IMAGE="+w.Path("~/rootfs"))
	w.Host("ssh-keygen -qt ed25519 -N '' -C my-key -f ~/key && ssh-add ~/key").OK()
	w.Write("~/.ssh/config", "Host short\nHostName long.test\n")
	w.Write("~/../shared/file", "shared file")
	const script = `ssh-add -l && cat /etc/ssh/ssh_config /run/asb/ssh/known_hosts ~/../shared/file && ` +
		`tail -n 1 "$SSL_CERT_FILE"`
	for _, readOnly := range []string{"0", "1"} {
		w.Env = append(w.Env, "ASB_READONLY="+readOnly)
		w.Inside(script, "--ssh-agent", "--secret", "TOKEN@api.test", "--allow", "api.test", "--ro",
			w.Path("~/../shared")).
			OK().
			Has("my-key", "long.test", "shared file", "END CERTIFICATE")
	}
}

func TestImagesOfOddShapes(t *testing.T) {
	for name, change := range map[string]string{
		"run is a link":          "mkdir -p var/run && ln -s /var/run run",
		"var/tmp is a link":      "mkdir tmp var && ln -s ../tmp var/tmp",
		"the resolver is a link": "ln -s ../run/resolver/stub.conf etc/resolv.conf",
		"there is no etc":        "rm -r etc",
		"run is read-only":       "mkdir -m 555 run",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			initGit(w)
			w.Write(".env", "TOKEN=secret")
			w.Host("cd ~/rootfs && " + change).OK()
			configure(w, "image: {base: ~/rootfs, setup: [echo built > /mark]}")
			w.Inside("cat /mark .env /etc/resolv.conf .git/config && id -un && touch made /tmp/made /var/tmp/made").
				OK().Has("built", "nameserver", "repositoryformatversion").Lacks("secret")
			w.Inside("cat .git/config && ! touch made", "--read-only", "--device", "/dev/zero").OK().Has("Read-only")
		})
	}
}
