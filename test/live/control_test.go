package live

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"asb/test/harness"
)

func suspend(w *harness.World, pid int) {
	harness.Must(w.T, syscall.Kill(pid, syscall.SIGSTOP))
	harness.Eventually(w.T, "the suspension",
		func() bool { return strings.Contains(w.Asb("list").OK().Stdout, "(suspended)") })
}

func TestASuspendedSandboxStallsNothing(t *testing.T) {
	w := world(t)
	get := "curl -fsS " + site(t)
	start(w, "web", pinSite, "--allow", "site.test", "sh", "-c",
		"until test -e go; do sleep 0.05; done; touch trying; "+get+" >got; touch tried; sleep 600").OK()
	w.Inside(get, "--name", "web").OK().Prints("served")
	pid := statusOf(w, "web").Pid
	suspend(w, pid)
	w.Asb("list").OK().Silent().Has("web", w.Project)
	w.Asb("status", "--json").OK().Has(`"suspended": true`, `"running": true`)
	w.Asb("sh", "--name", "web", "true").Exits(125).Has("is suspended", fmt.Sprint("kill -CONT ", pid))
	w.Asb("deny", "site.test").OK().Lacks("warning")
	w.Write("go", "") // the connection waits for asb, and is the first thing that it sees
	w.Await("trying")
	harness.Must(t, syscall.Kill(pid, syscall.SIGCONT))
	w.Await("tried")
	if got := w.Read("got"); got != "" {
		t.Errorf("the old rule let %q through", got)
	}
	suspend(w, pid)
	w.Asb("stop").OK().Has("stopped web")
	w.Asb("list", "--json").Prints("[]")
}

// What a client leaves for a suspended sandbox must be enough, whether or not its request is read first.
func TestStaleRulesJudgeNoConnection(t *testing.T) {
	w := world(t)
	get := "curl -fsS " + site(t)
	start(w, "web", pinSite, "--allow", "site.test").OK()
	// It joins first, since a join has the rules read again.
	step := "step() { touch $1; until [ -e $2 ]; do sleep .05; done; " + get + "; }; "
	joined := w.Start(w.Command(harness.Binary(), "exec", "--name", "web", "--",
		"sh", "-c", step+"step in denied; step asked stale"))
	w.Await("in")
	w.Write("~/.config/asb/config.yaml", "network: {deny_list: [site.test]}\n")
	w.Write("denied", "")
	w.Await("asked")
	w.Write("~/.local/state/asb/sandboxes/web/stale-rules", "")
	w.Write("stale", "")
	joined.Wait().Fails().Prints("served")
}

func TestShRefusesAReplacedProject(t *testing.T) {
	w := world(t)
	start(w, "project").OK()
	w.Asb("sh", "touch", "one").OK()
	w.Host("cd .. && mv project old && mkdir project").OK()
	w.Asb("sh", "touch", "two").Exits(125).Has("moved or replaced", "asb restart")
	w.Asb("restart").OK()
	w.Asb("sh", "touch", "three").OK()
	w.Host("ls ../old; ls").Prints("one\nthree")
}

func TestTheProjectsOnlySandboxNeedsNoName(t *testing.T) {
	w := world(t)
	p := w.Start(w.Command(harness.Binary(), "exec", "sh", "-c", "touch up; sleep 600"))
	w.Await("up")
	w.Asb("status").OK().Has("project-")
	w.Asb("publish", "21873").OK().Has("published 21873 of project-")
	w.Host("mkdir ~/other; cd ~/other; asb status").Exits(1)
	start(w, "web").OK()
	w.Asb("stop").Has("several sandboxes", "web", "--name").Lacks("stopped")
	w.Asb("stop", "--name", "web").OK()
	w.Asb("stop").OK().Has("stopped project-")
	p.Wait()
}

func TestRestartTakesFlags(t *testing.T) {
	w := world(t)
	w.Write("~/lib/file", "shared\n")
	start(w, "web", "--env", "A=1", "--env", "B=1", "--", "sh", "-c", "sleep 600", "--").OK()
	const show = "echo $A $B; cat ~/lib/file"
	w.Inside(show, "--name", "web").Fails().Prints("1 1")
	w.Asb("restart", "--ro", "../lib", "--dry-run").OK().Has("would restart web", "--ro=../lib")
	w.Asb("restart", "--memory", "lots").Exits(125).Has("lots", "still running")
	w.Host("cd ~ && asb restart --name web --ro lib").Exits(125).Has("give the whole path")
	w.Asb("restart", "--ro", "../lib", "--env", "B=2", "--no-network").OK()
	w.Asb("restart").OK()
	w.Inside(show, "--name", "web").OK().Prints("1 2\nshared")
}
