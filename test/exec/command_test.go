package exec

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"asb/test/harness"
)

func TestUneventfulRunPrintsNothing(t *testing.T) {
	w := world(t)
	w.Asb("exec", "--", "echo", "hello").OK().Prints("hello").Silent()
	w.Asb("echo", "--allow", "-n").OK().Prints("--allow -n").Silent()
	w.Asb("--env", "A=b", "bash", "-c", "echo $A").OK().Prints("b")
}

func TestExitStatuses(t *testing.T) {
	w := world(t)
	w.Write("data", "not a program")
	w.Write("lost", "#!/no/such/interpreter\n")
	w.Write("bare", "echo no shebang")
	harness.Must(t, os.Chmod(w.Path("bare"), 0o755))
	w.Inside("exit 42").Exits(42).Silent()
	w.Inside("kill -9 $$").Exits(137).Silent()
	w.Asb("no-such-program").Exits(127).Has("asb: error: no-such-program: command not found", "asb: hint:")
	w.Asb("dif").Exits(127).Has(`did you mean "asb diff"`)
	w.Asb("./lost").Exits(127).Has("interpreter")
	w.Asb("./data").Exits(126).Has("permission denied")
	w.Asb("./bare").OK().Prints("no shebang")
	w.Asb("exec").Exits(125).Has("no command given")
	w.Asb("exec", "--no-such-flag", "true").Exits(125).Has("unknown flag")
}

func TestTimeout(t *testing.T) {
	w := world(t)
	w.Asb("exec", "--timeout", "1s", "sleep", "600").Exits(124).Has("timeout of 1s")
	w.Inside("trap '' TERM; sleep 600", "--timeout", "1s").Exits(124)
	w.Asb("exec", "--timeout", "1h", "true").OK()
}

func TestHomeAndRootAreNoProjects(t *testing.T) {
	w := world(t)
	for _, dir := range []string{w.Home, "/"} {
		cmd := w.Command(harness.Binary(), "touch", w.Path("ran"))
		cmd.Dir = dir
		w.Run(cmd).Exits(125).Has("asb: error:", "asb: hint:")
	}
	if w.Exists("ran") {
		t.Error("the command ran")
	}
}

func TestStreamsAreBinaryCleanAndSeparate(t *testing.T) {
	w := world(t)
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	cmd := w.Command(harness.Binary(), "exec", "sh", "-c", "cat; echo aside >&2")
	cmd.Stdin = bytes.NewReader(data)
	if r := w.Run(cmd).OK(); r.Stdout != string(data) || r.Stderr != "aside\n" {
		t.Errorf("got %d bytes, and %q on stderr", len(r.Stdout), r.Stderr)
	}
	w.Asb("printf", "%s", "\xff\n\x1b").OK().Prints("\xff\n\x1b")
	w.Host("asb yes | head -1").OK().Prints("y")
}

func TestFilesStayFiles(t *testing.T) {
	w := world(t)
	w.Write("~/in", "input\n")
	w.Host(`asb exec sh -c 'test -f /dev/stdin && cat /dev/stdin >/dev/stdout' <~/in >~/out`).OK()
	if got := w.Read("~/out"); got != "input\n" {
		t.Errorf("the file holds %q", got)
	}
	w.Host("asb true <~").Exits(125).Has("is a directory")
}

func TestInheritsUmaskAndLimits(t *testing.T) {
	w := world(t)
	w.Host(`umask 027; ulimit -Sn 512; asb exec sh -c 'umask; ulimit -Sn'`).OK().Prints("0027\n512")
}

func TestUmaskThatLocksTheOwnerOut(t *testing.T) {
	w := world(t)
	w.Host(`umask 777; asb exec sh -c umask`).OK().Prints("0777")
	w.Host(`umask 177; asb run sh -c 'umask; echo new >file' && asb apply --yes >&2`).OK().Prints("0177")
	w.Host(`umask 277; asb start --name box && asb sh --name box sh -c umask; asb stop --name box`).OK().Prints("0277")
	w.Inside("cat file").OK().Silent().Prints("new")
}

// Each side of the pipeline waits for the other to notice, so a stream that asb held open would hang it.
func TestClosingAStreamIsSeenAtOnce(t *testing.T) {
	w := world(t)
	t.Cleanup(func() { w.Asb("stop", "--name", "box") })
	w.Asb("start", "--name", "box").OK()
	const wait = `for i in $(seq 1200); do test -e seen && break; sleep 0.05; done; test -e seen && echo noticed >&2`
	for _, asb := range []string{"asb exec", "asb exec --name box"} {
		w.Host(`rm -f seen; ` + asb + ` sh -c 'exec >&-; ` + wait + `' | { cat; touch seen; }`).Has("noticed")
		w.Host(`rm -f seen; { yes; touch seen; } | ` + asb + ` sh -c 'exec <&-; ` + wait + `'`).Has("noticed")
	}
}

func TestSignalsAreForwarded(t *testing.T) {
	for name, sig := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "USR1": syscall.SIGUSR1,
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			p := w.Start(
				w.Command(harness.Binary(), "exec", "sh", "-c",
					"trap 'echo caught; exit 7' "+name+"; touch ready; while :; do sleep 0.05; done"),
			)
			w.Await("ready")
			harness.Must(t, p.Process.Signal(sig))
			p.Wait().Exits(7).Prints("caught")
		})
	}
}

func TestDryRunPrintsThePlanAndRunsNothing(t *testing.T) {
	w := world(t)
	w.Write(".env", "KEY=1")
	w.Asb("exec", "-n", "--allow", "api.example.com", "touch", "ran").OK().Has(w.Project, ".env", "api.example.com")
	var plan struct{ Command []string }
	harness.Must(t, json.Unmarshal([]byte(w.Asb("exec", "-n", "--json", "touch", "ran").OK().Stdout), &plan))
	if w.Exists("ran") || strings.Join(plan.Command, " ") != "touch ran" {
		t.Errorf("the plan's command is %q, or it ran", plan.Command)
	}
	w.Asb("exec", "--platform", "plan9", "-n", "true").Exits(125).Has("unknown platform")
}

func TestOwnMessagesAreEscaped(t *testing.T) {
	w := world(t)
	w.Asb("exec", "evil\x1b]0;title\a").Exits(127).Has(`evil\x1b`).Lacks("\x1b")
}
