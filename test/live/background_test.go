package live

import (
	"strings"
	"testing"

	"asb/test/harness"
)

func TestBackgroundProcessOutlivesAJoinedTerminal(t *testing.T) {
	w := world(t)
	start(w, "box").OK()
	term := w.Terminal(
		w.Command(harness.Binary(), "sh", "--name", "box", "sh", "-c",
			"(until test -e go; do sleep 0.05; done; touch alive) &"),
	)
	if status := term.Wait(); status != 0 {
		t.Fatalf("exit %d", status)
	}
	w.Asb("sh", "--name", "box", "sh", "-c", "sleep 0.2; touch go").OK()
	w.Await("alive")
}

func TestTimeoutOfASandboxWithNoCommand(t *testing.T) {
	w := world(t)
	start(w, "box", "--timeout", "1s").OK()
	log := func() harness.Result { return w.Asb("logs", "--output", "--name", "box") }
	harness.Eventually(t, "the end", func() bool { return strings.Contains(log().Stdout, "ended") })
	log().Has("exit 124")
}
