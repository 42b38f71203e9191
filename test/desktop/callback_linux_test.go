package desktop

import (
	"testing"

	"asb/test/harness"
)

func TestCallbackOfAPrintedURLIsForwardedOnTheUsersWord(t *testing.T) {
	harness.Need(t, "curl", "python3")
	w := harness.New(t)
	w.Write("callback", "welcome")
	for _, key := range []string{"n", "y"} {
		term := w.Terminal(
			w.Command(harness.Binary(), "--agent", "opencode", "python3", "-m", "http.server", "-b", "127.0.0.1",
				"1455"),
		)
		term.Expect("[y]es or [n]o?")
		w.Host("curl -s localhost:1455/callback").Fails()
		term.Type(key + "\r")
		term.Expect("\x1b[<u")
		if key == "y" {
			harness.Eventually(t, "the callback",
				func() bool { return w.Host("curl -s localhost:1455/callback").Stdout == "welcome" })
		} else {
			w.Host("sleep 0.2; curl -s localhost:1455/callback").Fails()
		}
		term.Type("\x03")
		term.Wait()
	}
}
