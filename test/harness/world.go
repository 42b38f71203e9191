package harness

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"asb/internal/nofollow"
)

// Patience bounds every wait. It only ends a test that hangs, so it suits an emulated machine too,
// where unpacking an image with Debian's npm takes minutes. go test ends a whole package after ten.
const Patience = 8 * time.Minute

// A World is one user's account: a home with a project in it.
type World struct {
	T       testing.TB
	Root    string // holds Home; nothing else in it is in a sandbox's reach
	Home    string
	Project string // the working directory of commands
	Env     []string
}

// New returns an empty account, which is removed when the test ends.
func New(t testing.TB) *World {
	t.Helper()
	root, err := os.MkdirTemp("", "w")
	Must(t, err)
	t.Cleanup(func() { _ = nofollow.RemoveAll(root) })
	w := &World{T: t, Root: root, Home: filepath.Join(root, "home"), Project: filepath.Join(root, "home", "project")}
	w.Env = []string{"HOME=" + w.Home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm", "SHELL=/bin/bash"}
	for _, name := range []string{"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} {
		if value := os.Getenv(name); value != "" {
			w.Env = append(w.Env, name+"="+value)
		}
	}
	Must(t, os.MkdirAll(w.Project, 0o755))
	return w
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Path resolves a path that is absolute, under "~/", or relative to the project.
func (w *World) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Project, path)
}

// Write creates a file and its parents. A script is made executable.
func (w *World) Write(path, content string) {
	w.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(w.T, os.MkdirAll(filepath.Dir(w.Path(path)), 0o755))
	// A process forked while the file is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Must(w.T, os.WriteFile(w.Path(path), []byte(content), mode))
}

// Read returns a file's content.
func (w *World) Read(path string) string {
	w.T.Helper()
	data, err := os.ReadFile(w.Path(path))
	Must(w.T, err)
	return string(data)
}

// Exists reports whether anything is at path.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// Command returns a host command in the project. It is killed when the test ends.
func (w *World) Command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	w.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Project, w.Env, 10*time.Second
	return cmd
}

// Asb runs asb.
func (w *World) Asb(args ...string) Result {
	w.T.Helper()
	return w.Run(w.Command(Binary(), args...))
}

// Inside runs a shell script under asb exec, with flags.
func (w *World) Inside(script string, flags ...string) Result {
	w.T.Helper()
	return w.Asb(append(append([]string{"exec"}, flags...), "--", "sh", "-c", script)...)
}

// Host runs a shell script on the host, with asb on its PATH.
func (w *World) Host(script string) Result {
	w.T.Helper()
	return w.Run(w.Command("sh", "-c", script))
}

// Run runs cmd to its end.
func (w *World) Run(cmd *exec.Cmd) Result {
	w.T.Helper()
	return w.Start(cmd).Wait()
}

// A Process is a command that runs in the background.
type Process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
}

// Start starts cmd, and collects the output that it has not redirected.
func (w *World) Start(cmd *exec.Cmd) *Process {
	w.T.Helper()
	p := &Process{Cmd: cmd, t: w.T}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	Must(w.T, cmd.Start())
	return p
}

// Await waits until something is at path.
func (w *World) Await(path string) {
	w.T.Helper()
	Eventually(w.T, path, func() bool { return w.Exists(path) })
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	var exit *exec.ExitError
	if err := p.Cmd.Wait(); !errors.As(err, &exit) {
		Must(p.t, err)
	}
	return Result{
		t:      p.t,
		args:   p.Args,
		Stdout: p.stdout.String(),
		Stderr: p.stderr.String(),
		Status: p.ProcessState.ExitCode(),
	}
}
