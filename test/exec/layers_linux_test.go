package exec

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"asb/landlock"
	"asb/test/harness"
)

func probeInside(w *harness.World, args ...string) harness.Result {
	w.T.Helper()
	return w.Asb(append([]string{"exec", "--ro", harness.TestBinary(), harness.TestBinary(), "probe"}, args...)...).OK()
}

func probeOutside(w *harness.World, args ...string) harness.Result {
	w.T.Helper()
	return w.Run(w.Command(harness.TestBinary(), append([]string{"probe"}, args...)...)).OK()
}

// needLandlock skips on an older kernel. Under CI=true that fails, unless ASB_TEST_LANDLOCK declares
// that the machine promises no more than a lower ABI.
func needLandlock(t *testing.T, abi int) {
	t.Helper()
	if landlock.ABI() >= abi {
		return
	}
	promised, err := strconv.Atoi(os.Getenv("ASB_TEST_LANDLOCK"))
	if err == nil && promised < abi {
		t.Skipf("this machine promises Landlock ABI %d, and the test needs %d", promised, abi)
	}
	harness.Skip(t, "the kernel's Landlock ABI is %d, and the test needs %d", landlock.ABI(), abi)
}

// Only the mounts answer "no such file" and "read-only file system": Landlock says "permission denied".
func TestMountsAlone(t *testing.T) {
	w := world(t)
	w.Write("~/notes", "private")
	w.Write("~/lib/file", "shared")
	w.Inside("cat ~/notes").Fails().Has("No such file")
	w.Inside("cat ~/lib/file; echo x >~/lib/file", "--ro", w.Path("~/lib")).
		Fails().
		Has("shared", "Read-only file system")
	w.Inside("echo x >~/lib/file", "--rw", w.Path("~/lib")).OK()
	w.Inside("touch new", "--read-only").Fails().Has("Read-only file system")
	w.Inside("touch new").OK()
	if w.Read("~/lib/file") != "x\n" || !w.Exists("new") {
		t.Error("the allowed writes did not arrive")
	}
}

func TestLandlockAlone(t *testing.T) {
	needLandlock(t, 2)
	w := world(t)
	paths := []string{w.Path("~/rw/f"), w.Path("~/ro/f"), w.Path("~/other/f")}
	for _, path := range paths {
		w.Write(path, "x")
	}
	for abi := 2; abi <= landlock.ABI(); abi++ {
		probeOutside(w, append([]string{"landlock", fmt.Sprint(abi), w.Path("~/rw"), w.Path("~/ro")}, paths...)...).
			Prints("ok/ok ok/EACCES EACCES/EACCES")
	}
}

// A descriptor from outside leads to the host's own writable mount, so only Landlock is in the way.
func TestLandlockHoldsWhereMountsDoNot(t *testing.T) {
	needLandlock(t, 3)
	w := world(t)
	w.Write("~/input", "kept\n")
	w.Host("asb exec sh -c 'cat /dev/stdin; echo lost >/dev/stdin' <~/input").Fails().Has("kept", "Permission denied")
	if w.Read("~/input") != "kept\n" {
		t.Error("the input was overwritten")
	}
	w.Host("sh -c 'echo lost >/dev/stdin' <~/input").OK()
}

// Each call has a bad argument, which the kernel rejects with another error than the filter's.
func TestSeccomp(t *testing.T) {
	const badFD = 9999
	call := func(words ...uint64) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", ",")
	}
	cases := []struct {
		name, call, want string
		byNumber         bool // the allowlist refuses it by itself
	}{
		{"mount", call(unix.SYS_MOUNT, 1, 1, 1), "EPERM", true},
		{"keyctl", call(unix.SYS_KEYCTL, 9999), "EPERM", true},
		{"unshare", call(unix.SYS_UNSHARE, 1), "EPERM", true},
		{"setns", call(unix.SYS_SETNS, badFD), "EPERM", true},
		{"clone3", call(unix.SYS_CLONE3, 1, 1), "ENOSYS", true},
		{"io_uring_enter", call(unix.SYS_IO_URING_ENTER, badFD), "ENOSYS", true},
		{"open_tree", call(unix.SYS_OPEN_TREE, badFD, 1), "ENOSYS", true},
		{"perf_event_open", call(unix.SYS_PERF_EVENT_OPEN, 1, 0, 1), "EPERM", true},
		{"TIOCSTI", call(unix.SYS_IOCTL, badFD, unix.TIOCSTI), "EPERM", false},
		{"TIOCSTI with high bits", call(unix.SYS_IOCTL, badFD, 1<<32|unix.TIOCSTI), "EPERM", false},
		{"TIOCLINUX", call(unix.SYS_IOCTL, badFD, unix.TIOCLINUX), "EPERM", false},
		{"CLONE_NEWUSER", call(unix.SYS_CLONE, unix.CLONE_NEWUSER|unix.CLONE_FS), "EPERM", false},
		{"AF_VSOCK", call(unix.SYS_SOCKET, unix.AF_VSOCK, 9999), "EAFNOSUPPORT", false},
		{"AF_KEY", call(unix.SYS_SOCKET, unix.AF_KEY, 9999), "EAFNOSUPPORT", false},
		{"AF_PACKET with high bits", call(unix.SYS_SOCKET, 1<<32|unix.AF_PACKET, 9999), "EAFNOSUPPORT", false},
	}
	allowed := []string{call(unix.SYS_IOCTL, badFD, unix.TCGETS), call(unix.SYS_SOCKET, unix.AF_INET, 9999)}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			w := world(t)
			calls, want := append([]string{c.call}, allowed...), c.want+" EBADF EINVAL"
			probeInside(w, append([]string{"syscall"}, calls...)...).Prints(want)
			if c.byNumber {
				probeOutside(w, append([]string{"allowlist"}, calls...)...).Prints(want)
			}
			outside := probeOutside(w, "syscall", c.call)
			if strings.TrimSpace(outside.Stdout) == c.want {
				harness.Skip(t, "it fails with %s outside too, so this machine cannot show the filter", c.want)
			}
		})
	}
}

func TestNoPrivilege(t *testing.T) {
	w := world(t)
	w.Inside("id -u; id -un; id -g").OK().Prints(strings.TrimSpace(w.Host("id -u; id -un; id -g").Stdout))
	w.Inside(`grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status | cut -f2 | xargs`).OK().
		Prints(strings.Repeat("0000000000000000 ", 5) + "1 2")
	w.Inside("cat /proc/sys/user/max_user_namespaces; echo 9 >/proc/sys/user/max_user_namespaces").Fails().Prints("0")
	w.Inside("unshare -U true").Fails()
	w.Host("unshare -U true").OK()
}

func TestOwnNamespaces(t *testing.T) {
	w := world(t)
	const list = "cd /proc/self/ns; readlink user mnt pid ipc uts net"
	outside := strings.Fields(w.Host(list).OK().Stdout)
	w.Inside(list).OK().Lacks(outside...).Has("net:[")
	w.Inside(fmt.Sprint("kill -0 ", os.Getpid())).Fails()
	w.Host(fmt.Sprint("kill -0 ", os.Getpid())).OK()
}

func TestOnlyStandardDescriptors(t *testing.T) {
	w := world(t)
	w.Host("sh -c 'ls /proc/$$/fd; :' 7</").OK().Has("7")
	w.Host("asb exec sh -c 'ls /proc/$$/fd; :' 7</").OK().Prints("0\n1\n2")
	term := w.Terminal(w.Command(harness.Binary(), "exec", "sh", "-c", "ls -m /proc/$$/fd; :"))
	term.Expect("0, 1, 2\r\n")
}

func TestSupervisorIsOutOfReach(t *testing.T) {
	w := world(t)
	w.Inside("readlink -v /proc/1/fd/2").Fails().Has("Permission denied")
	w.Inside("cat /proc/1/environ").Fails().Has("Permission denied")
	w.Inside("sleep 60 & readlink /proc/$!/fd/0").OK()
	probeInside(w, "syscall", fmt.Sprintf("%d,%d,1", unix.SYS_PTRACE, unix.PTRACE_SEIZE)).Prints("EPERM")
	w.Inside("for s in HUP INT QUIT TERM KILL STOP USR1 PIPE SEGV ABRT 16; do kill -$s 1; done; sleep 0.2; echo alive").
		OK().
		Prints("alive")
	w.Inside("echo x >>/run/asb/asb").Fails()
	w.Inside("ls /run/asb/.private").Fails().Has("Permission denied")
}

func TestHostSocketsAreOutOfReach(t *testing.T) {
	w := world(t)
	for _, address := range []string{"@asb-test", w.Path("~/s")} {
		listener, err := net.Listen("unix", address)
		harness.Must(t, err)
		defer listener.Close()
		probeOutside(w, "connect", address).Prints("connected: true")
		probeInside(w, "connect", address).Prints("connected: false")
	}
	w.Asb("exec", "--socket", w.Path("~/s"), "--ro", harness.TestBinary(), harness.TestBinary(), "probe",
		"connect", w.Path("~/s")).
		Prints("connected: true")
}

func TestSocketInTheProjectIsRefused(t *testing.T) {
	needLandlock(t, 9)
	w := world(t)
	listener, err := net.Listen("unix", w.Path("s"))
	harness.Must(t, err)
	defer listener.Close()
	probeOutside(w, "connect", "s").Prints("connected: true")
	probeInside(w, "connect", "s").Prints("connected: false")
	w.Inside(`python3 -c 'import socket as s; a=s.socket(s.AF_UNIX); a.bind("own"); a.listen(); ` +
		`s.socket(s.AF_UNIX).connect("own")'`).
		OK()
}
