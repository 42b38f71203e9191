package network

import (
	"bufio"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestLogs(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.HTTP(t, ":0", fixture.Hello())
	w.Asb("logs").OK().Prints("")
	w.Asb("exec", "--name", "one", allow, "curl", "-s", "http://allowed.test:"+port).OK()
	w.Asb("exec", "--name", "two", "curl", "-s", "http://denied.test:"+port).Fails()

	all := decisions(w)
	if len(all) != 2 || all[0].Sandbox != "one" || all[0].Action != "allow" ||
		!strings.Contains(all[0].Reason, "allowed.test") ||
		all[1].Dest != "denied.test:"+port || all[1].Action != "deny" ||
		!strings.HasPrefix(all[1].Command, "curl") ||
		all[1].Time.IsZero() {
		t.Fatalf("logged %+v", all)
	}
	w.Asb("logs", "--blocked", "--since", "1d").OK().Has("deny", "denied.test").Lacks("allowed.test")
	w.Asb("logs", "--name", "one", "--since", "5m").OK().Has("allowed.test").Lacks("denied.test")
	w.Asb("logs", "--since", "0s").OK().Prints("")
	w.Asb("logs", "--since", "soon").Exits(125).Has("soon", "hint")
}

func TestLogsFollow(t *testing.T) {
	w, _ := newWorld(t)
	cmd := w.Command(harness.Binary(), "logs", "--follow")
	out, err := cmd.StdoutPipe()
	harness.Must(t, err)
	w.Start(cmd)
	lines := bufio.NewReader(out)
	for _, name := range []string{"first.test", "second.test"} {
		w.Inside("curl -s https://" + name).Fails()
		if line, err := lines.ReadString('\n'); !strings.Contains(line, name) {
			t.Fatalf("read %q, %v; want %s", line, err, name)
		}
	}
}

func TestOutputIsEscapedOnATerminalOnly(t *testing.T) {
	w := harness.New(t)
	w.Asb("logs", "--output", "--name", "web").Exits(125).Has("no output", "asb start")
	w.Write("~/.local/state/asb/output/web.log", "ready\x1b]0;title\a\r\n")
	w.Asb("logs", "--output", "--name", "web").OK().Prints("ready\x1b]0;title\a")
	w.Host(`python3 -c 'import pty; pty.spawn("asb logs --output --name web".split())' < /dev/null`).
		OK().
		Prints(`ready\x1b]0;title\a`)
}
