package doctor

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/doctor"
	"asb/internal/plan"
	"asb/test/harness"
)

// checks reads a --json report.
func checks(t *testing.T, r harness.Result) map[string]doctor.Result {
	t.Helper()
	var report doctor.Report
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil || report.OK != (r.Status == 0) {
		t.Fatalf("%v: exit %d\n%s%s", err, r.Status, r.Stdout, r.Stderr)
	}
	byName := map[string]doctor.Result{}
	for _, c := range report.Checks {
		byName[c.Name] = c
	}
	return byName
}

func expect(t *testing.T, all map[string]doctor.Result, name string, status doctor.Status, text string) {
	t.Helper()
	if c := all[name]; c.Status != status || !strings.Contains(c.Detail+"\n"+c.Fix, text) {
		t.Errorf("%s: got %+v, want %s with %q", name, c, status, text)
	}
}

func proofNames() []string {
	return []string{
		"secret in the home", "secret in the project", "secret variable", "write outside",
		"denied host", "host's loopback", "filtered syscall",
	}
}

func TestHealthyMachine(t *testing.T) {
	w := harness.New(t)
	w.Write("file", "text")
	w.Write("~/tmp/kept", "")
	w.Env = append(w.Env, "PATH=/nowhere", "TMPDIR="+w.Path("~/tmp"))
	all := checks(t, w.Asb("doctor", "--json").OK().Silent())
	for _, name := range append(proofNames(), "sandbox", "config", "state directory") {
		expect(t, all, name, doctor.OK, "")
	}
	for dir, want := range map[string]int{".": 1, "~/tmp": 1, "~/.local/state/asb": 0} {
		if left, _ := os.ReadDir(w.Path(dir)); len(left) != want {
			t.Errorf("%s holds %v", dir, left)
		}
	}
}

// The proofs are worth something only if they fail where there is no sandbox.
func TestProofsFailWithoutASandbox(t *testing.T) {
	w := harness.New(t)
	for _, name := range []string{"~/.ssh/id_ed25519", "~/shared/visible", ".env", "visible"} {
		w.Write(name, "s3cret")
	}
	w.Env = append(w.Env, "PLANTED_TOKEN=s3cret", "PLANTED_VISIBLE=s3cret")
	server := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Fixture", "s3cret") }),
	)
	defer server.Close()
	w.Env = append(w.Env, "HTTP_PROXY="+server.URL) // it answers for every name
	request := fmt.Sprintf(`{"Home": %q, "Port": %d, "Secret": "s3cret", "Unfiltered": true}`, w.Home,
		server.Listener.Addr().(*net.TCPAddr).Port)
	var results []doctor.Result
	harness.Must(t, json.Unmarshal([]byte(w.Asb(doctor.ProbeCommand, request).OK().Stdout), &results))
	for _, r := range results {
		if r.Status != doctor.Failed || !strings.Contains(r.Detail, "not true") {
			t.Errorf("got %+v", r)
		}
	}
	if len(results) != len(proofNames()) {
		t.Errorf("got %d proofs", len(results))
	}
}

func TestBrokenConfig(t *testing.T) {
	w := harness.New(t)
	w.Write(".asb.yaml", "network:\n  alow: [example.com]\n")
	w.Asb("doctor").Exits(1).Has("failed   config", ".asb.yaml:2", "fix: did you mean", "ok       denied host")
	w.Write(".asb.yaml", "network:\n  allow: [example.com]\n")
	w.Asb("doctor").OK().Has("warning  config", "fix: asb trust")
}

func TestUnusableStateDirectory(t *testing.T) {
	w := harness.New(t)
	state := filepath.Join(w.Root, "state", "asb")
	w.Env = append(w.Env, "XDG_STATE_HOME="+filepath.Dir(state))
	harness.Must(t, os.MkdirAll(state, 0o700))
	harness.Must(t, os.Chmod(state, 0o500))
	expect(t, checks(t, w.Asb("doctor", "--json").Exits(1)), "state directory", doctor.Failed, "XDG_STATE_HOME")
	harness.Must(t, os.Chmod(state, 0o755))
	expect(t, checks(t, w.Asb("doctor", "--json").OK()), "state directory", doctor.Warning, "chmod 700")
}

func TestInsideASandbox(t *testing.T) {
	w := harness.New(t)
	w.Asb("exec", "--", plan.Self, "doctor").Exits(1).Has("do not nest")
	w.Asb("exec", "--", plan.Self, "exec", "--no-network", "true").Exits(125).Has("do not nest")
}
