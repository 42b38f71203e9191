package image

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestStepsRunAsRootOnceAndLast(t *testing.T) {
	w := newWorld(t)
	configure(w, `
image:
  base: ~/rootfs.tar
  setup:
    - id -u > /uid && echo from-a-step
    - echo extra:x:34:34::/:/bin/sh >> /etc/passwd && chown service:service /uid && su service -s /bin/sh -c true
    - touch /root/kept && chmod 0 /root
`)
	w.Asb("build").OK().Has("step 1/3", "from-a-step", "step 3/3")
	w.Asb("build").OK().Has("up to date").Lacks("step")
	w.Inside("cat /uid; grep -c ^extra: /etc/passwd; ls /root").OK().Silent().Prints("0\n1\nkept")
	w.Inside("chown service /uid").Fails()
	w.Asb("rebuild").OK().Has("from-a-step")
	if trees(w) != 2 {
		t.Errorf("%d trees, want the base and the result", trees(w))
	}
}

func TestBuildOnTheWayLeavesTheCommandItsStreams(t *testing.T) {
	w := newWorld(t)
	configure(w, "image: {base: ~/rootfs.tar, setup: ['cat; echo from-a-step']}")
	w.Host("echo input | asb exec -- cat").OK().Prints("input").Has("from-a-step")
}

func TestStepsSeeNeitherProjectNorSecrets(t *testing.T) {
	w := newWorld(t)
	w.Write("file", "private")
	w.Write("~/shared/file", "private")
	w.Env = append(w.Env, "TOKEN=private")
	look := fmt.Sprintf("cat %s %s; echo $TOKEN$GIVEN", w.Path("file"), w.Path("~/shared/file"))
	configure(w, fmt.Sprintf(`
env: {allow: [TOKEN], set: {GIVEN: private}}
filesystem: {allow_write: [~/shared]}
image: {base: ~/rootfs.tar, setup: ['(%s; echo looked) > /seen']}`, look))
	w.Inside("cat /seen").OK().Prints("looked")
	w.Inside(look).OK().Prints(strings.Repeat("private", 4))
}

func TestStepsAreBehindTheGuardian(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "fetched") }),
	)
	defer server.Close()
	url := strings.Replace(server.URL, "127.0.0.1", "mirror.test", 1)
	configure(w,
		"network: {hosts: {mirror.test: 127.0.0.1}}\nimage: {base: ~/rootfs.tar, setup: ['wget -qO /file "+url+"']}")
	w.Asb("build").Exits(125).Has("step 1", "failed (exit 1)", "asb allow", "mirror.test")
	if trees(w) != 1 {
		t.Errorf("%d trees, want the base alone", trees(w))
	}
	w.Asb("build", "--allow", "mirror.test").OK()
	w.Inside("cat /file").OK().Prints("fetched")
}

func TestKilledBuildLeavesNoImage(t *testing.T) {
	w := newWorld(t)
	configure(w, "image: {base: ~/rootfs.tar, setup: ['touch /half; sleep 600']}")
	build := w.Start(w.Command(harness.Binary(), "build"))
	harness.Eventually(t, "the step",
		func() bool { return w.Host("ls ~/.local/state/asb/images/trees/*/root/half").Status == 0 })
	harness.Must(t, build.Process.Kill())
	build.Wait()
	w.Asb("build", "--dry-run").OK().Lacks("up to date")
	configure(w, "image: {base: ~/rootfs.tar, setup: [touch /whole]}")
	w.Inside("test -e /whole && test ! -e /half").OK()
	if trees(w) != 2 {
		t.Errorf("%d trees, want the base and the result", trees(w))
	}
}

func TestBuildNeedsAnImage(t *testing.T) {
	harness.New(t).Asb("build").Exits(125).Has("no image", "--image")
}
