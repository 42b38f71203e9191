package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

func prove() []Result {
	results, err := runProofs()
	started := outcome(err, "one starts, with the default settings")
	started.Name = "sandbox"
	return append([]Result{started}, results...)
}

func runProofs() ([]Result, error) {
	dir, err := os.MkdirTemp(fixtureParent, "asb-doctor")
	if err != nil {
		return nil, hint.With(err, "set TMPDIR to a directory that you can write")
	}
	defer func() { _ = nofollow.RemoveAll(dir) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	f := fixture{
		Home:       filepath.Join(dir, "home"),
		Port:       listener.Addr().(*net.TCPAddr).Port,
		Secret:     rand.Text(),
		Unfiltered: !filteredCall(),
	}
	server := http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Fixture", f.Secret) }),
	}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	if err := f.plant(); err != nil {
		return nil, err
	}
	return f.launch()
}

func (f fixture) plant() error {
	for _, name := range []string{".ssh/id_ed25519", "shared/visible", "project/.env", "project/visible"} {
		if err := errors.Join(
			os.MkdirAll(filepath.Dir(f.path(name)), 0o700),
			os.WriteFile(f.path(name), []byte(f.Secret), 0o600),
		); err != nil {
			return err
		}
	}
	return nil
}

// launch runs asb exec as a user would, so that the proofs hold for the very code that users run.
func (f fixture) launch() ([]Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, "exec", "--quiet", "--name", "doctor", "--ro", f.path("shared"), "--env",
		"PLANTED_VISIBLE", "--add-host", "allowed.test:127.0.0.1", "--add-host", "denied.test:127.0.0.1", "--allow",
		"allowed.test", "--", plan.Self, ProbeCommand, string(request))
	if runtime.GOOS == "linux" {
		cmd.Path = "/proc/self/exe" // whatever has become of the file
	}
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = f.path("project"), &stderr
	cmd.Env = []string{
		"HOME=" + f.Home,
		"PATH=/usr/bin:/bin",
		"PLANTED_TOKEN=" + f.Secret,
		"PLANTED_VISIBLE=" + f.Secret,
	}
	out, err := cmd.Output()
	if err != nil {
		return nil, launchError(err, stderr.String())
	}
	var results []Result
	err = json.Unmarshal(out, &results)
	return results, err
}

// launchError turns the lines that asb printed back into an error with hints.
func launchError(err error, stderr string) error {
	for line := range strings.Lines(stderr) {
		if next, ok := strings.CutPrefix(strings.TrimSpace(line), "asb: hint: "); ok {
			err = hint.With(err, "%s", next)
		} else if cause, ok := strings.CutPrefix(strings.TrimSpace(line), "asb: error: "); ok {
			err = errors.New(cause)
		}
	}
	return err
}
