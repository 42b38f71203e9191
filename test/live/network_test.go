package live

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

func TestAllowAndDenyAreLive(t *testing.T) {
	w := world(t)
	fetch := "curl -fsS " + site(t)
	start(w, "web", pinSite).OK()
	w.Inside(fetch, "--name", "web").Fails()
	w.Asb("allow", "site.test").OK()
	w.Inside(fetch, "--name", "web").OK().Prints("served")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer listener.Close()
	held := w.Start(
		w.Command(harness.Binary(), "exec", "--name", "web", "curl", "-sS",
			fmt.Sprint("http://site.test:", listener.Addr().(*net.TCPAddr).Port)),
	)
	conn, err := listener.Accept()
	harness.Must(t, err)
	defer conn.Close()
	w.Asb("deny", "site.test").OK()
	_, _ = io.Copy(io.Discard, conn)
	held.Wait().Fails()
	w.Inside(fetch, "--name", "web").Fails()
}

func TestPublishAndSandboxToSandbox(t *testing.T) {
	w := world(t)
	w.Write("index.html", "from web")
	start(w, "web", "--", "python3", "-m", "http.server", "--bind", "127.0.0.1", "3000").OK()
	w.Inside("until curl -s localhost:3000; do sleep 0.05; done", "--name", "web").OK()

	w.Host("curl -s localhost:23000").Fails()
	w.Asb("publish", "--name", "web", "23000:3000").OK()
	w.Host("curl -s localhost:23000").OK().Prints("from web")
	w.Asb("status", "--name", "web").OK().Has("23000:3000")
	w.Asb("publish", "--name", "absent", "23001").Exits(125).Has("not running")

	w.Inside("curl -fsS web.asb:3000").Fails().Has("asb allow web.asb:3000")
	w.Inside("curl -fsS web.asb:3000", "--allow", "web.asb:3000").OK().Prints("from web")
}

const prompt = "[n]o? "

func TestAsk(t *testing.T) {
	for answer, want := range map[string]struct {
		questions, served int
		saved             bool
	}{"o": {2, 2, false}, "r": {1, 2, false}, "a": {1, 2, true}, "n": {1, 0, false}} {
		t.Run(answer, func(t *testing.T) {
			w := world(t)
			fetch := "curl -fs " + site(t) + "; "
			term := w.Terminal(
				w.Command(harness.Binary(), "exec", "--ask", pinSite, "sh", "-c", fetch+fetch+"echo finished"),
			)
			for range want.questions {
				term.Expect("wants to connect to site.test")
				term.Expect(prompt)
				term.Type(answer + "\r")
			}
			term.Expect("finished")
			term.Wait()
			if got := strings.Count(term.Screen(), "served"); got != want.served {
				t.Errorf("served %d times", got)
			}
			if saved := w.Inside(fetch, pinSite).Status == 0; saved != want.saved {
				t.Errorf("allowed in the next run: %v", saved)
			}
		})
	}
}

func TestAskWithoutATerminalDenies(t *testing.T) {
	w := world(t)
	w.Inside("curl -fs "+site(t), "--ask", pinSite).Fails().Has("blocked site.test").Lacks("wants to")
}

func TestAskIsNotAnsweredByTypingOrByTheCommand(t *testing.T) {
	w := world(t)
	url := site(t)
	term := w.Terminal(w.Command(
		harness.Binary(),
		"exec",
		"--ask",
		pinSite,
		"sh",
		"-c",
		"trap 'touch redrawn' WINCH; (while :; do echo r >/dev/tty; sleep 0.05; done) & "+
			"curl -fs "+url+"; echo status $?; until test -e redrawn; do sleep 0.05; done",
	))
	term.Expect("wants to connect")
	term.Type("r\r")
	term.Expect(prompt)
	paused := term.Screen()
	time.Sleep(200 * time.Millisecond)
	if term.Screen() != paused {
		t.Error("the command wrote over the question")
	}
	term.Type("\x1b[?1;2r\r") // like a terminal's reply to a query
	term.Expect(prompt)
	term.Type("n\r")
	term.Expect("status 7")
	if term.Wait() != 0 {
		t.Error("the command was not told to redraw")
	}
}

func TestAskReachesAJoinedTerminal(t *testing.T) {
	w := world(t)
	start(w, "web", "--ask", pinSite).OK()
	term := w.Terminal(w.Command(harness.Binary(), "sh", "--name", "web", "curl", "-fs", site(t)))
	term.Expect(prompt)
	term.Type("o\r")
	term.Expect("served")
}
