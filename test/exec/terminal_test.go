package exec

import (
	"strings"
	"testing"

	"github.com/creack/pty"

	"asb/test/harness"
)

// shell returns an interactive bash on a real pty.
func shell(w *harness.World) *harness.Terminal {
	cmd := w.Command("bash", "--norc", "--noediting", "-i")
	cmd.Env = append(cmd.Env, "PS1=prompt> ")
	term := w.Terminal(cmd)
	term.Expect("prompt> ")
	return term
}

func TestTerminalIsPrivate(t *testing.T) {
	w := world(t)
	term := shell(w)
	term.Type(
		`outer=$(ls -Li "$(tty)"; stat -Lc %d /dev/stdin); asb exec --env OUTER="$outer" sh -c 'test "$(ls -Li ` +
			`"$(tty)"; stat -Lc %d /dev/stdin)" != "$OUTER" && echo own$((1+1)) >/dev/tty; stty size'` + "\n",
	)
	term.Expect("own2")
	term.Expect("24 80")
}

func TestCtrlCReachesTheCommandOnce(t *testing.T) {
	w := world(t)
	w.Write(
		"count",
		"#!/bin/bash\nn=0; trap 'n=$((n+1)); echo caught' INT; echo ready\nuntil read -r line; do :; done; "+
			"echo \"count=$n\"; exit 3\n",
	)
	term := shell(w)
	term.Type("asb ./count; echo status=$?\n")
	term.Expect("ready")
	term.Type("\x03")
	term.Expect("caught")
	term.Type("\n")
	term.Expect("count=1")
	term.Expect("status=3")
}

func TestCtrlZAndFg(t *testing.T) {
	for _, line := range []string{"asb ./echoer", "asb ./echoer | cat"} {
		t.Run(line, func(t *testing.T) {
			w := world(t)
			w.Write("echoer", "#!/bin/sh\necho ready; read -r line; echo \"got $line\"\n")
			term := shell(w)
			term.Type(line + "\n")
			term.Expect("ready")
			term.Type("\x1a")
			term.Expect("Stopped")
			term.Expect("prompt> ")
			term.Type("echo shell$((1+1))\n")
			term.Expect("shell2")
			term.Type("fg\n")
			term.Expect("asb ./echoer")
			term.Type("back\n")
			term.Expect("got back")
			term.Expect("prompt> ")
		})
	}
}

func TestCtrlZWithoutAShellIsIgnored(t *testing.T) {
	w := world(t)
	term := w.Terminal(w.Command(harness.Binary(), "exec", "sh", "-c", `echo ready; read -r line; echo "got $line"`))
	term.Expect("ready")
	term.Type("\x1a")
	term.Expect("^Z")
	term.Type("still here\n")
	term.Expect("got still here")
}

func TestResize(t *testing.T) {
	w := world(t)
	term := w.Terminal(
		w.Command(harness.Binary(), "exec", "sh", "-c",
			"trap 'stty size; exit' WINCH; echo ready; while :; do sleep 0.05; done"),
	)
	term.Expect("ready")
	harness.Must(t, pty.Setsize(term.Master, &pty.Winsize{Rows: 50, Cols: 132}))
	term.Expect("50 132")
}

func TestTerminalIsRestoredAfterACrash(t *testing.T) {
	w := world(t)
	term := w.Terminal(w.Command(
		"sh",
		"-c",
		`before=$(stty -g); asb exec sh -c 'stty raw -echo; kill -SEGV $$'; echo "status $?"; `+
			`test "$(stty -g)" = "$before" && echo restored`,
	))
	term.Expect("status 139")
	term.Expect("restored")
}

func TestEachStreamKeepsItsKind(t *testing.T) {
	w := world(t)
	w.Write("kinds",
		"#!/bin/sh\nfor fd in 0 1 2; do test -t $fd && k=${k}t || k=${k}p; done; echo \"kinds $k\" >/dev/tty\n")
	term := w.Terminal(
		w.Command(
			"sh",
			"-c",
			"asb ./kinds; : | asb ./kinds; asb ./kinds | cat; asb ./kinds 2>/dev/null; "+
				"asb ./kinds </dev/null >/dev/null",
		),
	)
	for _, kinds := range []string{"ttt", "ptt", "tpt", "ttp", "ppt"} {
		term.Expect("kinds " + kinds)
	}
}

func TestTypingIntoAPipeline(t *testing.T) {
	w := world(t)
	term := w.Terminal(w.Command("sh", "-c", "asb exec sh -c 'echo ready >&2; cat' | tr a-z A-Z"))
	term.Expect("ready")
	term.Type("typed\n\x04")
	term.Expect("TYPED")
	if term.Wait() != 0 || strings.Count(term.Screen(), "typed") != 1 {
		t.Error("want the line echoed once, and the end of input to arrive")
	}
}

func TestPasswordPromptInAPipeline(t *testing.T) {
	w := world(t)
	term := w.Terminal(
		w.Command("sh", "-c",
			`asb exec sh -c 'stty -echo; sleep 1; echo password: >&2; read -r p; echo "${#p} letters"' | cat`),
	)
	term.Expect("password:")
	term.Type("hunter2\r")
	term.Expect("7 letters")
	if strings.Contains(term.Screen(), "hunter2") {
		t.Error("the password was echoed")
	}
}

func TestBackgroundJobLeavesTheTerminalAlone(t *testing.T) {
	w := world(t)
	term := shell(w)
	term.Type("asb exec sh -c 'echo job$((1+1)); until test -e go; do sleep 0.05; done; echo job$((1+2))' &\n")
	term.Expect("job2")
	term.Type("touch go\n")
	term.Expect("job3")
}

func TestAllOutputArrives(t *testing.T) {
	w := world(t)
	term := w.Terminal(w.Command(harness.Binary(), "seq", "30000"))
	term.Expect("\r\n30000\r\n")
	if got := strings.Count(term.Screen(), "\r\n"); got != 30000 || strings.Contains(term.Screen(), "\r\r") {
		t.Errorf("got %d lines", got)
	}
}

func TestCtrlCEndsTheLoopAroundTheCommand(t *testing.T) {
	for _, line := range []string{
		"for i in 1 2; do asb ./slow $i; done", "bash -c 'asb ./slow 1; asb ./slow 2'",
		"bash -c 'asb ./slow 1 </dev/null; asb ./slow 2'",
	} {
		t.Run(line, func(t *testing.T) {
			w := world(t)
			w.Write("slow", "#!/bin/sh\necho round$1; test $1 = 2 || read -r _ </dev/tty\n")
			term := shell(w)
			term.Type(line + "\n")
			term.Expect("round1")
			term.Type("\x03")
			term.Expect("prompt> ")
			term.Type("echo status=$?\n")
			term.Expect("status=130")
		})
	}
}

func TestStatus130AloneInterruptsNothing(t *testing.T) {
	w := world(t)
	term := w.Terminal(w.Command("sh", "-c", `asb exec sh -c 'kill -INT $$'; echo "went on after $?"`))
	term.Expect("went on after 130")
}

// A full-screen program leaves its screen just before it stops.
func TestOutputArrivesBeforeTheJobStops(t *testing.T) {
	w := world(t)
	term := shell(w)
	term.Type("asb exec sh -c 'for i in $(seq 20); do seq 3000; kill -TSTP $$; done'\n")
	for range 20 {
		term.Expect("Stopped")
		screen := term.Screen()
		if strings.Count(screen, "\n3000\r\n") != strings.Count(screen, "Stopped") {
			t.Fatal("the job stopped with output still to show")
		}
		term.Type("fg\n")
	}
}

func TestInputEndsWhenTheTerminalCloses(t *testing.T) {
	w := world(t)
	master, tty, err := pty.Open()
	harness.Must(t, err)
	cmd := w.Command(harness.Binary(), "exec", "sh", "-c", "touch ready; cat; exit 3")
	cmd.Stdin, cmd.Stdout = tty, tty
	p := w.Start(cmd)
	tty.Close()
	w.Await("ready")
	master.Close()
	p.Wait().Exits(3)
}
