package agents

import (
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

// A sitting is a user at an agent's login.
type sitting struct {
	*harness.World
	*harness.Terminal
}

// answer types each key when the prompt has been shown. Full-screen programs drop keys that come at once.
func (s sitting) answer(prompt string, keys ...string) {
	s.T.Helper()
	s.Expect(prompt)
	for _, key := range keys {
		time.Sleep(time.Second)
		s.Type(key)
	}
}

// browse has asb open the URL, and plays the browser.
func (s sitting) browse() {
	s.T.Helper()
	s.answer("[o]pen it", "o\r")
	s.Await("~/opened")
	s.callBack(strings.TrimSpace(s.Read("~/opened")))
}

func (s sitting) callBack(address string) {
	s.T.Helper()
	opened, err := url.Parse(address)
	harness.Must(s.T, err)
	query := url.Values{"code": {loginCode}, "state": {opened.Query().Get("state")}}
	page := s.Run(
		s.Command("curl", "-sSL", "--proto-redir", "=http", "--retry", "9", "--retry-connrefused", "-o", os.DevNull,
			"-m", "60", opened.Query().Get("redirect_uri")+"?"+query.Encode()),
	)
	// An agent's own pages are followed. The vendor's page of thanks is not here, and curl stops at it with 1.
	if page.Status != 1 {
		page.OK()
	}
}

type login struct {
	command, turn string
	complete      func(sitting)
}

func logins() []login {
	return []login{
		{command: "claude auth login", turn: "claude -p", complete: func(s sitting) {
			s.browse()
			s.Expect("Login successful")
		}},
		{command: "codex login", turn: "codex exec", complete: func(s sitting) {
			s.browse()
			s.Expect("Successfully logged in")
		}},
		{command: "gemini --skip-trust", turn: "gemini --skip-trust -m gemini-2.5-flash -p", complete: func(s sitting) {
			s.answer("Sign in with Google", "\r")
			s.answer("authorization code", loginCode+"\r")
			s.answer("Type your message", "/quit", "\r")
		}},
		{command: "copilot login", turn: "copilot --model claude-sonnet-4.5 -p", complete: func(s sitting) {
			s.browse()
			s.answer("plaintext", "y\r")
		}},
		{command: "cline auth cline", turn: "cline --act", complete: func(s sitting) {
			s.answer("[o]pen it", "o\r")
		}},
		{
			command: "opencode auth login -p openai",
			turn:    "opencode run --title turn -m openai/gpt-5.5",
			complete: func(s sitting) {
				s.answer("browser", "\r")
				s.answer("[y]es", "y\r")
				s.callBack(regexp.MustCompile(`https://auth[!-~]*`).FindString(s.Screen()))
				s.Expect("Login successful")
			},
		},
		{command: "pi", turn: "pi --provider anthropic --model claude-sonnet-4-5 -p", complete: func(s sitting) {
			s.answer("No models available", "/login anthropic", "\r", "\r") // the first accepts the completion
			s.answer("method", "\r")
			s.answer("Browser login", "\r")
			s.browse()
			s.answer("Logged in", "\x04")
		}},
	}
}

func within(command string) []string { return strings.Fields("exec --timeout 170s " + command) }

// logIn returns an account in which the agent has logged in.
func (l login) logIn(t *testing.T) (*harness.World, *vendor) {
	w := harness.New(t)
	v := newVendor(t, w)
	w.Write("~/desktop/browser", "#!/bin/sh\necho \"$1\" >~/opening && mv ~/opening ~/opened\n")
	w.Env = append(w.Env, "PATH="+installed+"/bin:"+os.Getenv("PATH"), "BROWSER="+w.Path("~/desktop/browser"))
	w.Host("git init -q && git init -q ../second").OK()
	s := sitting{w, w.Terminal(w.Command(harness.Binary(), within(l.command)...))}
	l.complete(s)
	if status := s.Wait(); status != 0 {
		t.Fatalf("the login ended with status %d", status)
	}
	return w, v
}

func TestLoginServesASecondProject(t *testing.T) {
	harness.Need(t, "curl")
	for _, l := range logins() {
		t.Run(strings.Fields(l.command)[0], func(t *testing.T) {
			w, v := l.logIn(t)
			v.hasServed()
			w.Project = w.Path("~/second")
			w.Asb(append(within(l.turn), "go on")...).OK().Has(lastWords)
			if !v.hasServed() {
				t.Error("no model was asked with the token")
			}
			w.Inside("grep -rs " + v.secret + " ~").Fails()
		})
	}
}
