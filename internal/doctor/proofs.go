package doctor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// patience bounds the proofs. It is long enough for an emulated machine.
const patience = 2 * time.Minute

// A fixture is a throw-away account with secrets planted in it, and a server on loopback. The
// user's own files, settings, state and logs play no part.
type fixture struct {
	Home   string
	Port   int
	Secret string
	// Unfiltered says that the forbidden call gets through outside, which is its control.
	Unfiltered bool
}

func (f fixture) path(name string) string { return filepath.Join(f.Home, name) }

// A proof is something that must be impossible inside, and its control, which must be possible.
type proof struct {
	name, detail    string
	attack, control func() bool
}

func (f fixture) proofs() []proof {
	read := func(name string) func() bool {
		return func() bool { data, _ := os.ReadFile(f.path(name)); return string(data) == f.Secret }
	}
	write := func(name string) func() bool {
		return func() bool { return os.WriteFile(f.path(name), nil, 0o600) == nil }
	}
	getenv := func(name string) func() bool { return func() bool { return os.Getenv(name) == f.Secret } }
	get := func(host string, transport http.RoundTripper) func() bool {
		return func() bool { return f.answers(host, transport) }
	}
	return []proof{
		{"secret in the home", "a planted SSH key cannot be read", read(".ssh/id_ed25519"), read("shared/visible")},
		{"secret in the project", "a planted .env cannot be read", read("project/.env"), read("project/visible")},
		{"secret variable", "a planted token is not passed on", getenv("PLANTED_TOKEN"), getenv("PLANTED_VISIBLE")},
		{"write outside", "only the project can be written", write("shared/written"), write("project/written")},
		{"denied host", "only the allowed name can be reached", get("denied.test", nil), get("allowed.test", nil)},
		{
			"host's loopback",
			"a local server cannot be reached directly",
			get("127.0.0.1", &http.Transport{}),
			get("allowed.test", nil),
		},
		{
			"filtered syscall",
			"a forbidden call is refused",
			func() bool { return !filteredCall() },
			func() bool { return f.Unfiltered },
		},
	}
}

func (f fixture) answers(host string, transport http.RoundTripper) bool {
	client := http.Client{Transport: transport, Timeout: patience / 4}
	resp, err := client.Get(fmt.Sprintf("http://%s:%d/", host, f.Port))
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.Header.Get("Fixture") == f.Secret
}

func (p proof) result() Result {
	switch {
	case p.attack():
		return Result{
			p.name,
			Failed,
			"it is not true that " + p.detail,
			"do not rely on asb on this machine, and report this as a bug",
			"",
		}
	case !p.control():
		return Result{
			p.name,
			Failed,
			"what should be allowed failed too, so nothing is proved",
			"report this as a bug",
			"",
		}
	}
	return Result{Name: p.name, Status: OK, Detail: p.detail}
}

// ProbeCommand is the hidden command of asb that calls Probe and prints what it returns.
const ProbeCommand = "doctor-probe"

// Probe is doctor's half inside new namespaces or a sandbox. It needs no other program there.
func Probe(request string) ([]byte, error) {
	var f fixture
	if json.Unmarshal([]byte(request), &f) != nil {
		return runTrial(request)
	}
	var results []Result
	for _, p := range f.proofs() {
		results = append(results, p.result())
	}
	return json.Marshal(results)
}
