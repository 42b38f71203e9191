//go:build bench && linux

package bench

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

// newProject returns an account with a small git project, which every sandbox may write.
func newProject(t *testing.T) *harness.World {
	w := harness.New(t)
	w.Write("README.md", "A project.\n")
	w.Write(".env", "TOKEN=secret\n")
	w.Write(".gitignore", ".env\n")
	w.Write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n[gc]\nauto = 0\n")
	w.Write("~/.srt-settings.json", fmt.Sprintf(`{"network": {"allowedDomains": [%q, %q], "deniedDomains": []},
		"filesystem": {"denyRead": ["~/.ssh"], "allowWrite": ["."], "denyWrite": []}}`, serverName, serverAddress))
	w.Host("git init -q && git add . && git commit -qm first").OK()
	return w
}

func underAsb(argv ...string) []string {
	return slices.Concat([]string{harness.Binary(), "exec", "--"}, argv)
}

// connectedAsb also lets the command reach the server, and run the client.
func connectedAsb(argv ...string) []string {
	return slices.Concat([]string{harness.Binary(), "exec", "--ro", harness.TestBinary(),
		"--add-host", serverName + ":" + serverAddress, "--allow", serverName, "--"}, argv)
}

// denyingAsb lets the command reach the server under its public name, through the broker.
func denyingAsb(argv ...string) []string { return withUploads("deny", argv...) }

func withUploads(value string, argv ...string) []string {
	return slices.Concat([]string{harness.Binary(), "exec", "--ro", harness.TestBinary(),
		"--add-host", publicName + ":" + serverAddress, "--uploads", value, "--"}, argv)
}

func lastRelease() string { return filepath.Join(peersDir(), "released-asb") }

func asReleased(asb []string) []string { return append([]string{lastRelease()}, asb[1:]...) }

func underBwrap(argv ...string) []string {
	return slices.Concat(
		[]string{"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--"},
		argv,
	)
}

// underCodex runs the native binary, without the start of Node that its npm wrapper adds.
func underCodex(t *testing.T, argv ...string) []string {
	return slices.Concat(
		[]string{
			peer(t, "@openai/codex-linux-*/vendor/*/bin/codex"),
			"sandbox",
			"-c",
			"sandbox_mode=workspace-write",
			"--",
		},
		argv,
	)
}

func underSRT(t *testing.T, argv ...string) []string {
	return slices.Concat([]string{peer(t, ".bin/srt")}, argv)
}

func peer(t *testing.T, pattern string) string {
	found, _ := filepath.Glob(filepath.Join(peersDir(), "node_modules", pattern))
	if len(found) == 0 {
		t.Fatalf("no %s: make bench installs the peers", pattern)
	}
	return found[0]
}

func pastaFile(name string) string { return filepath.Join(filepath.Dir(peersDir()), "pasta."+name) }

// startPasta leaves a client waiting behind pasta, for downloads only. It runs as whoever started
// the benchmark, because on many hosts /dev/net/tun is for root alone.
func startPasta() error {
	for _, name := range []string{"in", "out"} {
		if err := errors.Join(unix.Mkfifo(pastaFile(name), 0), os.Chmod(pastaFile(name), 0o666)); err != nil {
			return err
		}
	}
	// A writer, so that opening the other end does not wait.
	if _, err := unix.Open(pastaFile("in"), unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	in, inErr := os.Open(pastaFile("in"))
	out, outErr := os.OpenFile(pastaFile("out"), os.O_RDWR, 0)
	stderr, logErr := os.Create(pastaFile("stderr"))
	if err := errors.Join(inErr, outErr, logErr); err != nil {
		return err
	}
	cmd := exec.Command("pasta", "--quiet", "--foreground", "--log-file", pastaFile("log"),
		"--config-net", "--ipv4-only", "--mtu", "65520",
		"--tcp-ports", "none", "--udp-ports", "none", "--tcp-ns", "none", "--udp-ns", "none",
		"--runas", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), "--", harness.TestBinary(), "client", "downloads")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, stderr
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(stderr, err) // only one row needs it
	}
	// The tests inherit this one, so the client sees the end of its input when they end.
	_, err := unix.Open(pastaFile("in"), unix.O_RDWR, 0)
	return err
}

func pastaDownload(t *testing.T, job string) contender {
	in, err := os.OpenFile(pastaFile("in"), os.O_RDWR, 0)
	harness.Must(t, err)
	out, err := os.OpenFile(pastaFile("out"), os.O_RDWR, 0)
	harness.Must(t, err)
	t.Cleanup(func() { in.Close(); out.Close() })
	return contender{"pasta, down", func() float64 {
		fmt.Fprintln(in, job)
		harness.Must(t, out.SetReadDeadline(time.Now().Add(time.Minute)))
		line, err := bufio.NewReader(out).ReadString('\n')
		if err != nil {
			said, _ := os.ReadFile(pastaFile("stderr"))
			t.Fatalf("pasta, which needs /dev/net/tun, gave no figure: %v\n%s", err, said)
		}
		return number(t, line)
	}}
}

// inPIDNamespace runs a command as in a container, where asb waits for all that it has started.
func inPIDNamespace(argv ...string) []string {
	return slices.Concat([]string{"unshare", "--map-current-user", "--pid", "--fork", "--mount-proc", "--"}, argv)
}
