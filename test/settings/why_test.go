package settings

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestWhyHost(t *testing.T) {
	w := newWorld(t)
	w.Write(userConfig,
		"network:\n  allow: ['*.a.test', 'db.test:5432']\n  http: [{host: api.a.test, methods: [GET]}]\n")
	w.Write(".asb.yaml", "network:\n  deny_list: [no.a.test]\n  allow: [waiting.test]\n")
	w.Asb("why", "https://API.a.test/v1").
		OK().
		Has("api.a.test:443: allowed", "*.a.test", "config.yaml:2", "only for GET")
	w.Asb("why", "no.a.test").Exits(1).Has(".asb.yaml:2", "asb deny --project --remove no.a.test")
	w.Asb("why", "waiting.test").Exits(1).Has("not approved", "asb allow waiting.test")
	w.Asb("why", "db.test").OK()
	w.Asb("why", "db.test:22", "--json").Exits(1).Has(`"allowed": false`, `"fix": "asb allow db.test:22"`)
	w.Asb("why", "--no-network", "x.a.test").Exits(1).Has("the network is off (--no-network)")
	w.Asb("why", "api.anthropic.com").Exits(1)
	w.Asb("why", "--agent", "claude", "api.anthropic.com").OK()
	w.Asb("why", "--secret", "UNSET@no.a.test", "no.a.test").Exits(1).Has("UNSET", "denied by")
	w.Asb("why", "localhost:5432").Exits(1).Has("--host-port 5432")
	w.Asb("why", "--host-port", "5432", "localhost:5432").OK()
	for _, unclear := range []string{"not a host", "192.0.2.0/24", "localhost", "$", ""} {
		w.Asb("why", unclear).Exits(125).Has("hint:")
	}
}

// What why says of a path or a variable is what a sandbox then does, and its advice lifts the refusal.
func TestWhyAgreesWithTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.Env = append(w.Env, "MYAPP_TOKEN=found", "EDITOR=found")
	for _, path := range []string{"notes", ".env", "a.pem", "~/other/file", "~/lib/file", "~/.aws/credentials"} {
		w.Write(path, "found")
	}
	w.Host("ln -s ../other/file link").OK()
	w.Write(".asb.yaml", "filesystem: {deny_read: ['*.pem']}")
	w.Write(userConfig, "filesystem: {shares: [{path: ~/lib}]}")
	for subject, allowed := range map[string]bool{"notes": true, "~/lib/file": true, "$EDITOR": true,
		".env": false, "link": false, "~/other/file": false, "~/.aws/credentials": false} {
		checkWhy(w, subject, allowed)
	}
	checkWhy(w, "$MYAPP_TOKEN", false)
	checkWhy(w, "a.pem", false)
}

func checkWhy(w *harness.World, subject string, allowed bool) {
	w.T.Helper()
	look := "cat " + subject
	if subject[0] == '$' {
		look = "echo " + subject
	}
	said := w.Asb("why", subject)
	if allowed {
		said.OK()
		w.Inside(look).Prints("found")
		return
	}
	w.Inside(look).Prints("")
	_, fix, _ := strings.Cut(said.Exits(1).Has("to change that: asb ").Stdout, "to change that: ")
	if flags, ok := strings.CutSuffix(fix, " CMD\n"); ok {
		w.Host(flags + " sh -c '" + look + "'").OK().Prints("found")
		return
	}
	w.Host(fix).OK()
	w.Inside(look).Prints("found")
}

func TestEditsReachARunningSandbox(t *testing.T) {
	harness.Need(t, "curl")
	server := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }),
	)
	t.Cleanup(server.Close)
	w := newWorld(t)
	w.Asb("start", "--add-host", "app.test:127.0.0.1").OK()
	t.Cleanup(func() { w.Asb("stop") })
	fetch := fmt.Sprint("curl -sS app.test:", server.Listener.Addr().(*net.TCPAddr).Port)
	w.Asb("sh", "sh", "-c", fetch).Fails()
	w.Asb("allow", "--from-log").OK().Has("added app.test:")
	w.Asb("sh", "sh", "-c", fetch).OK().Prints("reached")

	w.Asb("sh", "sh", "-c", "echo broken > .asb.yaml").OK()
	w.Asb("deny", "app.test").OK().Has("warning: .asb.yaml:1")
	w.Asb("sh", "sh", "-c", fetch).Fails()
}
