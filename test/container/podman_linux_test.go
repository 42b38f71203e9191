//go:build podman

// Package container runs asb in a real container engine. make test-container runs it.
package container

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	moby "github.com/moby/profiles/seccomp"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The image is a skeleton with asb and a packed npm package in it. Its /usr is this machine's.
const makeImage = `set -e
mkdir -p root/etc root/usr root/tmp root/opt/bin root/home/me/app package
for dir in bin lib lib64; do ln -s usr/$dir root/$dir; done
echo root:x:0:0::/home/me:/bin/sh >root/etc/passwd
cp "$(command -v asb)" root/opt/bin/
tar -czf root/home/me/app/probe.tgz package
echo {} >root/home/me/app/package.json
echo planted >root/home/me/secret
tar -C root --owner 0 --group 0 -c . | podman import --quiet - localhost/trial`

// The package's script says whether it can read the home, which it can without asb.
const manifest = `{"name": "probe", "version": "1.0.0", "scripts": {"postinstall": "cat /home/me/secret >seen || ` +
	`echo refused >seen"}}`

const install = `npm install --offline --no-audit --no-fund ./probe.tgz >&2 && cat node_modules/probe/seen`

func newEngine(t *testing.T) *harness.World {
	harness.Need(t, "podman", "npm")
	w := harness.New(t)
	harness.Must(t, os.Mkdir(w.Path("~/run"), 0o700))
	w.Env = append(w.Env, "XDG_RUNTIME_DIR="+w.Path("~/run"), "STORAGE_DRIVER=vfs")
	t.Cleanup(func() { w.Host("podman system migrate") }) // it ends the process that holds Podman's namespace
	w.Write("package/package.json", manifest)
	w.Host(makeImage).OK()
	return w
}

// run names runc, as crun does not start on a machine that has both versions of cgroups.
func run(w *harness.World, flags, script string) harness.Result {
	w.T.Helper()
	return w.Host(
		`podman --log-level error --runtime runc run --rm --pull never --network none --volume /usr:/usr:ro ` +
			`--workdir /home/me/app ` +
			`--env PATH="/opt/bin:$PATH" ` + flags + ` localhost/trial sh -c '` + script + `'`,
	)
}

// Each case starts as a user would, and then does exactly what doctor says.
func TestDoctorsFixIsEnoughAndEachPartIsNeeded(t *testing.T) {
	w := newEngine(t)
	dockers, err := json.Marshal(moby.DefaultProfile())
	harness.Must(t, err)
	w.Write("docker.json", string(dockers))
	w.Host("asb doctor --seccomp-profile >asb-seccomp.json").OK()
	run(w, "", install).OK().Prints("planted")

	const narrow, unmask = "--security-opt seccomp=asb-seccomp.json", "--security-opt 'unmask=/proc/*'"
	for _, c := range []struct {
		name, flags string
		fix         []string
	}{
		{"Podman's profile", "", []string{unmask}},
		{"Docker's profile", "--security-opt seccomp=docker.json", []string{narrow, unmask}},
		{"root with no capabilities", "--security-opt seccomp=docker.json --cap-drop ALL",
			[]string{narrow, unmask, "--cap-add SETFCAP"}},
	} {
		t.Log(c.name)
		report := run(w, c.flags, "asb doctor").Exits(1).Stdout
		fix := regexp.MustCompile(`fix: start the container with ([^;\n]*)`).FindStringSubmatch(report)
		if fix == nil || fix[1] != strings.Join(c.fix, " ") {
			t.Fatalf("want the fix %q in:\n%s", c.fix, report)
		}
		run(w, c.flags+" "+fix[1], "asb doctor >&2 && asb exec -- "+install).OK().Prints("refused")
		run(w, c.flags+" "+fix[1],
			`asb run -- sh -c "echo made >file" >&2 && ! test -e file && asb apply --yes >&2 && cat file`).OK().
			Prints("made")
		for i, part := range c.fix {
			fewer := strings.Join(slices.Delete(slices.Clone(c.fix), i, i+1), " ")
			run(w, c.flags+" "+fewer, "asb exec -- true").Exits(125).Has(part)
		}
	}
}
