//go:build record

package compat

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"asb/test/harness"
)

// recorded returns where record.sh collects the file of that name.
func recorded(name string) string { return filepath.Join(os.Getenv("ASB_TEST_RECORD"), name) }

// TestRecordState uses an account as a person would, and packs all that it then holds.
func TestRecordState(t *testing.T) {
	w := account(t)
	w.Write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
	w.Host(`set -e
		for name in project killed crashed; do
			git init -q --template= -b main ~/$name; cd ~/$name; mkdir .git/hooks
			echo one >edited; echo old >deleted; echo build/ >.gitignore
			git add .; git commit -qm first
		done`).OK()
	recordSettings(w)
	recordHomeAndLogin(w)
	recordImage(in(w, "imaged"))
	recordRuns(w)
	w.Inside("curl -s http://blocked.test/", "--name", "logged").Has("blocked.test")
	recordOutput(w)
	recordSecond(w)
	recordCrashes(w)
	// An overlay's work directory is closed to its owner too.
	w.Host("chmod -R u+rwX ~/.local/state/asb/sandboxes/*/home-work").OK()
	// A bundle is a copy of this machine's certificates.
	w.Host(`find ~ -name ca-bundle.pem -exec truncate -s 0 {} +`).OK()
	// busybox is the one large file, and suits one architecture. afterUpgrade puts it back.
	w.Host(`find ~ -type f -name busybox -exec truncate -s 0 {} +`).OK()
	w.Run(w.Command("tar", "-czf", recorded("state.tar.gz"), "--sort=name", "--owner=0", "--group=0",
		"--numeric-owner", "-C", w.Home, ".")).OK()
}

func recordSettings(w *harness.World) {
	w.Asb("init").OK()
	w.Asb("allow", "mine.test").OK()
	w.Asb("deny", "never.test").OK()
	w.Asb("allow-env", "MINE_*").OK()
	w.Asb("block-path", "*.secret").OK()
	w.Write(".asb.yaml", "env: {set: {APPROVED: granted}}\n")
	w.Asb("trust", "--yes").OK()
	w.Write("~/waiting/.asb.yaml", "env: {set: {APPROVED: granted}}\n")
}

func recordHomeAndLogin(w *harness.World) {
	w.Inside(`mkdir -p ~/.cache/tool ~/bin; echo cached >~/.cache/tool/entry; chmod 555 ~/.cache/tool
		echo 'echo tool ran' >~/bin/tool; chmod +x ~/bin/tool; ln -s bin/tool ~/link`).OK()
	w.Write("~/.claude/settings.json", `{"model": "host-model"}`)
	w.Inside(`echo '{"token": "made-up-token"}' >~/.claude/.credentials.json
		echo '{"oauthAccount": "made-up-account"}' >~/.claude.json
		echo '{"model": "chosen-inside"}' >~/.claude/settings.json
		echo transcript >~/.claude/history`, "--agent", "claude").OK()
	w.Inside(`echo '{"token": "made-up-codex-token"}' >~/.codex/auth.json`, "--agent", "codex").OK()
	w.Host(`API_TOKEN=made-up-secret asb exec --secret API_TOKEN@mine.test -- printenv API_TOKEN >~/stand-in`).OK()
}

// recordImage pulls from a registry that is gone afterwards, so only the cache can supply the image.
func recordImage(w *harness.World) {
	const reference = "127.0.0.1:5000/tiny:1"
	w.Write(".asb.yaml", "image: {base: '"+reference+"', setup: ['echo from-a-step >/stepped']}\n")
	w.Host(`set -e; mkdir -p ../../root/bin ../../root/etc; cd ../../root
		cp "$(command -v busybox)" bin/; ln -s busybox bin/sh; ln -s busybox bin/cat
		echo ID=tiny >etc/os-release; tar -cf ../layer.tar .`).OK()
	layer, err := tarball.LayerFromFile(filepath.Join(w.Root, "layer.tar"))
	harness.Must(w.T, err)
	config := v1.Config{Env: []string{"PATH=/bin", "FROM_IMAGE=kept"}}
	image, err := mutate.ConfigFile(empty.Image,
		&v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config})
	harness.Must(w.T, err)
	image, err = mutate.AppendLayers(image, layer)
	harness.Must(w.T, err)
	tag, err := name.NewTag(reference)
	harness.Must(w.T, err)
	listener, err := net.Listen("tcp", tag.RegistryStr())
	harness.Must(w.T, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, registry.New()) }()
	harness.Must(w.T, remote.Write(tag, image))
	w.Asb("trust", "--yes").OK()
	w.Asb("build").OK()
}

func recordRuns(w *harness.World) {
	w.Asb("run", "--", "sh", "-c", "echo applied >earlier").OK()
	w.Asb("apply", "--yes").OK()
	w.Asb("run", "--", "sh", "-ec", `
		echo two >>edited; git commit -qam second
		git rm -q deleted; git commit -qm third
		printf '\0\1\2' >binary; echo 'echo script ran' >script; chmod +x script; ln -s edited link
		mkdir build; echo built >build/out; echo KEY=withheld >.env`).OK()
}

func recordOutput(w *harness.World) {
	w.Asb("start", "--name", "server", "--", "sh", "-c", "echo server said this; touch ~/said; sleep 600").OK()
	w.Asb("sh", "--name", "server", "sh", "-c", "until rm ~/said; do sleep 0.05; done").OK()
	w.Asb("stop", "--name", "server").OK()
}

// recordCrashes comes last and kills two at once, since the next asb would clear up after either.
func recordCrashes(w *harness.World) {
	killed, crashed := in(w, "killed"), in(w, "crashed")
	signals := w.Path("~/signals")
	harness.Must(w.T, os.Mkdir(signals, 0o755))
	run := killed.Start(killed.Command(harness.Binary(), "run", "--rw", signals, "--", "sh", "-ec", `
		echo two >>edited; git commit -qam 'before the kill'; echo unfinished >draft; rm deleted
		touch "$0/worked"; sleep 600`, signals))
	w.Await("~/signals/worked")
	exec := crashed.Start(crashed.Command(harness.Binary(), "exec", "--snapshot", "--rw", signals, "sh", "-ec", `
		git config core.pager crashed-pager
		git branch topic; git config branch.topic.remote .; git config branch.topic.merge refs/heads/main
		touch "$0/ready"; until test -e "$0/stopped"; do sleep 0.05; done
		echo 'planted before the crash' >.envrc; echo ../planted >.git/commondir; touch "$0/planted"; sleep 600`,
		signals))
	w.Await("~/signals/ready")
	// While asb is stopped, its guard cannot move the file.
	harness.Must(w.T, exec.Process.Signal(syscall.SIGSTOP))
	w.Write("~/signals/stopped", "")
	w.Await("~/signals/planted")
	for _, p := range []*harness.Process{run, exec} {
		harness.Must(w.T, p.Process.Kill())
		p.Wait()
	}
	harness.Must(w.T, os.RemoveAll(signals))
}

func TestRecordLists(t *testing.T) {
	for list := range lists() {
		t.Run(list, func(t *testing.T) {
			harness.Must(t, os.WriteFile(recorded(list), []byte(offered(t, list).String()), 0o644))
		})
	}
}
