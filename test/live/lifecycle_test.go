package live

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"asb/test/harness"
)

func TestStartJoinStop(t *testing.T) {
	w := world(t)
	stopAtEnd(w, "project")
	w.Asb("status").Exits(1).Has("not running")
	w.Asb("start").OK().Has("started project")
	w.Asb("status").OK().Has("project", "uptime", w.Project)
	w.Asb("list").OK().Has("project", w.Project)
	w.Asb("sh", "sh", "-c", "echo kept >$TMPDIR/note").OK().Silent()
	w.Inside("cat $TMPDIR/note; echo $ASB_SANDBOX; exit 3", "--name", "project").Exits(3).Prints("kept\nproject")
	w.Asb("sh", "no-such-program").Exits(127).Has("command not found")
	w.Asb("start").Exits(125).Has("the name project is in use")
	w.Inside("true", "--name", "project", "--read-only").Exits(125).Has("--read-only would change it")
	w.Asb("stop", "--dry-run").OK().Has("would stop")
	w.Asb("stop").OK().Has("stopped project")
	w.Asb("status").Exits(1)
	w.Asb("list", "--json").OK().Prints("[]")
}

func TestShStartsASandbox(t *testing.T) {
	w := world(t)
	stopAtEnd(w, "project")
	term := w.Terminal(w.Command(harness.Binary(), "--env", "MARK=sh", "sh"))
	term.Expect("started project")
	term.Type("echo in-$ASB_SANDBOX-$MARK; exit 5\n")
	term.Expect("in-project-sh")
	if got := term.Wait(); got != 5 {
		t.Errorf("exit %d", got)
	}
	w.Asb("status").OK()
}

func TestProjectsOfOneNameDoNotShareASandbox(t *testing.T) {
	w := world(t)
	w.Write("~/elsewhere/project/mark", "")
	start(w, "project").OK()
	t.Cleanup(func() { w.Host("cd ~/elsewhere/project && asb stop") })
	w.Host("cd ~/elsewhere/project && asb sh ls").OK().Prints("mark")
}

func TestStartReturnsTheRealError(t *testing.T) {
	w := world(t)
	start(w, "web", "--", "no-such-program").Exits(127).Has("no-such-program: command not found")
	w.Asb("start", "--name", "a/b").Exits(125).Has("a/b")
	w.Asb("start", "--memory", "lots").Exits(125).Has("lots")
	w.Host("ls -A ~/.local/state/asb/sandboxes").Prints("")
}

func TestOutputRestartAndEnd(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "ASB_WORKSPACE="+w.Path("~/second"))
	w.Write("~/second/file", "")
	start(w, "web", "--env", "A=b", "--", "sh", "-c",
		`echo "run $A" | tee -a runs; trap 'echo bye; exit' TERM; until test -e end; do sleep 0.05; done; exit 9`).OK()
	w.Env = w.Env[:len(w.Env)-1]
	logged := func(text string) {
		t.Helper()
		harness.Eventually(t, text,
			func() bool { return strings.Contains(w.Asb("logs", "--output", "--name", "web").Stdout, text) })
	}
	logged("run b")
	before := statusOf(w, "web").Pid

	w.Write("~/.config/asb/config.yaml", "networc: {}\n")
	w.Asb("restart", "--name", "web").Exits(125).Has("networc", "still running")
	w.Write("~/.config/asb/config.yaml", "")
	w.Host("cd / && asb restart --name web").OK()
	harness.Eventually(t, "the second run", func() bool { return w.Read("runs") == "run b\nrun b\n" })
	if statusOf(w, "web").Pid == before {
		t.Error("it is the same process")
	}
	w.Inside("touch ~/second/file", "--name", "web").OK()

	w.Write("end", "")
	logged("web ended: failed (exit 9)")
	w.Asb("status", "--name", "web").Exits(1)
}

func TestCrashIsCleared(t *testing.T) {
	w := world(t)
	start(w, "web").OK()
	harness.Must(t, syscall.Kill(statusOf(w, "web").Pid, syscall.SIGKILL))
	harness.Eventually(t, "the sweep", func() bool {
		return w.Asb("list", "--json").OK().Stdout == "[]\n" && !w.Exists("~/.local/state/asb/sandboxes/web")
	})
	start(w, "web").OK()
}

func TestTwentyCommandsAtOnce(t *testing.T) {
	w := world(t)
	w.Write("~/secret", "private")
	start(w, "many").OK()
	const meet = `touch here.$0; until [ $(ls here.* | wc -l) -eq 20 ]; do sleep 0.2; done
		cat ~/secret; echo "done $0 $(tty)."`
	var piped []*harness.Process
	var terminals []*harness.Terminal
	for i := range 20 {
		cmd := w.Command(harness.Binary(), "exec", "--name", "many", "sh", "-c", meet, fmt.Sprint(i))
		if i < 15 {
			piped = append(piped, w.Start(cmd))
		} else {
			terminals = append(terminals, w.Terminal(cmd))
		}
	}
	for i, p := range piped {
		p.Wait().OK().Prints(fmt.Sprintf("done %d not a tty.", i)).Lacks("private")
	}
	names := map[string]bool{}
	for _, term := range terminals {
		term.Expect(".\r\n")
		_, name, _ := strings.Cut(term.Screen(), " /dev/")
		names[name] = true
	}
	if len(names) != len(terminals) {
		t.Errorf("want a terminal for each, got %v", names)
	}
}

func TestJoinedCommandEndsWithItsClient(t *testing.T) {
	w := world(t)
	start(w, "web").OK()
	p := w.Start(
		w.Command(harness.Binary(), "exec", "--name", "web", "sh", "-c", "echo $$ >pid; touch ready; exec sleep 600"),
	)
	w.Await("ready")
	w.Inside("kill -0 $(cat pid)", "--name", "web").OK()
	harness.Must(t, p.Process.Kill())
	w.Inside("while kill -0 $(cat pid); do sleep 0.05; done", "--name", "web").OK()
}

func TestJoinedCommandsObeyTheCommandPolicy(t *testing.T) {
	w := world(t)
	w.Write("~/.config/asb/config.yaml", "shell: {allowed_commands: [echo]}\n")
	start(w, "web").OK()
	w.Asb("exec", "--name", "web", "echo", "fine").OK().Prints("fine")
	w.Asb("exec", "--name", "web", "id").Exits(125).Has("asb allow-command")
}

func TestControlSocketIsOutOfReach(t *testing.T) {
	w := world(t)
	start(w, "web").OK()
	socket := w.Path("~/.local/state/asb/sandboxes/web/control")
	w.Host("test -S " + socket).OK()
	w.Inside("test -e "+socket, "--name", "web").Fails()
	w.Inside("test -e "+socket, "--ro", w.Path("~/.local")).Fails()
	if info, err := os.Stat(w.Path("~/.local/state/asb")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the state directory: %v, %v", info, err)
	}
}

func TestSeveralShAtOnceShareOneSandbox(t *testing.T) {
	w := world(t)
	stopAtEnd(w, "box")
	var all []*harness.Process
	for range 5 {
		all = append(all,
			w.Start(w.Command(harness.Binary(), "sh", "--name", "box", "sh", "-c", "echo >>$TMPDIR/lines")))
	}
	for _, p := range all {
		p.Wait().OK().Lacks("error")
	}
	w.Inside("wc -l <$TMPDIR/lines", "--name", "box").OK().Prints("5")
}
