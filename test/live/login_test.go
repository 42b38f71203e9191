package live

import (
	"testing"

	"asb/test/harness"
)

const loginURL = "https://login.example.com/auth?redirect_uri=http%3A%2F%2Flocalhost%3A21455%2Fcallback"

func withBrowser(w *harness.World) {
	w.Write("~/desktop/browser", "#!/bin/sh\necho \"$1\" >~/opening && mv ~/opening ~/opened\n")
	w.Env = append(w.Env, "BROWSER="+w.Path("~/desktop/browser"))
}

func TestBrowserLogin(t *testing.T) {
	w := world(t)
	withBrowser(w)
	w.Write("login.py", `import http.server, sys, webbrowser
server = http.server.HTTPServer(("127.0.0.1", 21455), http.server.SimpleHTTPRequestHandler)
webbrowser.open(sys.argv[1])
server.handle_request()
server.server_close()
input("logged in")`)
	w.Write("callback", "welcome")
	term := w.Terminal(w.Command(harness.Binary(), "python3", "login.py", loginURL))
	term.Expect("wants to open " + loginURL)
	term.Expect(prompt)
	w.Host("curl -s localhost:21455/callback").Fails()
	term.Type("o\r")
	w.Await("~/opened")
	w.Host("cat ~/opened; curl -s localhost:21455/callback").OK().Prints(loginURL + "\nwelcome")
	term.Expect("logged in")
	harness.Eventually(t, "the port to close", func() bool { return w.Host("curl -s localhost:21455").Status == 7 })
}

func TestNothingOpensWithoutTheUsersWord(t *testing.T) {
	w := world(t)
	withBrowser(w)
	w.Inside("xdg-open https://example.com/page").OK().Has("wants to open https://example.com/page")
	w.Inside("xdg-open file:///etc/passwd").Exits(125).Has("only http and https")
	w.Inside("for i in 1 2 3 4 5 6 7 8 9 10 11 12; do xdg-open https://example.com/$i; done").Has("too many URLs")
	term := w.Terminal(
		w.Command(harness.Binary(), "exec", "sh", "-c", `"$BROWSER" https://example.com/; read -r line; echo finished`),
	)
	term.Expect(prompt)
	term.Type("n\r")
	term.Expect("\x1b[<u")
	term.Type("\r")
	term.Expect("finished")
	if w.Exists("~/opened") {
		t.Error("the browser was started")
	}
}
