// Package harness runs end-to-end tests against the built binary, as an ordinary user. On Linux
// they run in a network namespace that leads nowhere.
package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"asb/internal/nofollow"
)

const (
	envBinary = "ASB_TEST_BINARY" // a built asb; without it Main builds one
	envStage  = "ASB_TEST_STAGE"
	envBase   = "ASB_TEST_BASE"

	stageSetup = "setup"
	stageTest  = "test"
)

// Main is the TestMain of an end-to-end package. On Linux each prepare function runs first, in
// the tests' own network and mount namespaces and with the right to change them.
func Main(m *testing.M, prepare ...func() error) {
	NotInASandbox(m)
	Isolated(m.Run, prepare...)
}

// NotInASandbox ends tests that make namespaces, which asb forbids, if they are started under asb.
// go test then says "no tests to run". Under CI=true they go on, and fail.
func NotInASandbox(m *testing.M) {
	if os.Getenv("ASB_SANDBOX") != "" && os.Getenv("CI") != "true" {
		os.Args = append(os.Args, "-test.run=^$")
		os.Exit(m.Run())
	}
}

// Isolated is Main for a program that is no test. It exits with the status that run returns.
func Isolated(run func() int, prepare ...func() error) {
	var err error
	switch os.Getenv(envStage) {
	case stageTest:
		restoreSignals()
		os.Exit(run())
	case stageSetup:
		err = enter(prepare)
	default:
		err = launch()
	}
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// restoreSignals gives commands the default action for the signals that nohup and a shell's & leave
// ignored. A child inherits an ignored signal but not a handler, and this handler ignores it too.
func restoreSignals() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

// Binary returns the path of the asb under test.
func Binary() string { return filepath.Join(os.Getenv(envBase), "bin", "asb") }

// TestBinary returns the path of the running test binary, for tests that run it as a probe.
func TestBinary() string { return filepath.Join(os.Getenv(envBase), "bin", "probe.test") }

// Skip skips the test, or fails it under CI=true, where everything it needs is installed.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("would skip: "+format, args...)
	}
	t.Skipf(format, args...)
}

// Need skips the test unless the programs are on the tests' PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, "%s is not installed", program)
		}
	}
}

// launch puts the programs where an ordinary user can run them, and runs the tests from there.
func launch() error {
	syscall.Umask(0o022)
	base, err := os.MkdirTemp("/var/tmp", "asb-test-")
	if err != nil {
		return err
	}
	defer func() { _ = nofollow.RemoveAll(base) }()
	if base, err = filepath.EvalSymlinks(base); err != nil {
		return err
	}
	if err := os.Setenv(envBase, base); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := errors.Join(
		os.Chmod(base, 0o755),
		install(self, TestBinary()),
		provideBinary(),
		provideServers(),
	); err != nil {
		return err
	}
	// go test names a log file that only its own user can write.
	args := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	cmd := exec.Command(TestBinary(), args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), envStage+"="+stageSetup)
	isolate(cmd)
	return cmd.Run()
}

func provideBinary() error {
	if built := os.Getenv(envBinary); built != "" {
		return install(built, Binary())
	}
	args := []string{"build", "-o", Binary()}
	if runtime.GOOS == "linux" {
		args = append(args, "-tags", "seccomp,runc_nocriu,netgo,osusergo", "-ldflags",
			"-s -w -linkmode external -extldflags -static")
	}
	if out, err := exec.Command("go", append(args, "asb/cmd/asb")...).CombinedOutput(); err != nil {
		return fmt.Errorf("build asb: %s", out)
	}
	return nil
}

// provideServers copies what scripts/unpack-servers has left in the tree, which the tests' user may
// be unable to enter. Without it the tests use the system's servers.
func provideServers() error {
	top, err := os.Getwd()
	for ; err == nil && top != "/"; top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, "go.mod")); err == nil {
			break
		}
	}
	programs, _ := fs.Glob(os.DirFS(top), ".cache/servers/*/*")
	for _, program := range programs {
		err = errors.Join(
			err,
			install(filepath.Join(top, program), filepath.Join(filepath.Dir(Binary()), filepath.Base(program))),
		)
	}
	return err
}

func install(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o755))
}

// testEnv returns the environment of the test stage. PATH leaves out the invoker's own tools,
// which the ordinary user may be unable to read.
func testEnv(base, extraPath string) []string {
	set := []string{
		envStage + "=" + stageTest,
		envBase + "=" + base,
		"HOME=" + filepath.Join(base, "work"),
		"TMPDIR=" + filepath.Join(base, "work"),
		"PATH=" + filepath.Join(base, "bin") + extraPath + ":/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
	}
	kept := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(set, func(s string) bool { return strings.HasPrefix(s, name+"=") })
	})
	return append(kept, set...)
}
