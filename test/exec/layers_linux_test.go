package exec

import (
	"fmt"
	"net"
	"os"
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

func needLandlock(t *testing.T, abi int) {
	t.Helper()
	if landlock.ABI() < abi {
		t.Skipf("the kernel's Landlock ABI is below %d", abi) // no install step can change that
	}
}

// Only the mounts answer "no such file" and "read-only file system": Landlock says "permission denied".
func TestMountsAlone(t *testing.T) {
	w := world(t)
	w.Write("~/notes", "private")
	w.Write("~/lib/file", "shared")
	w.Inside("cat ~/notes").Fails().Has("No such file")
	w.Inside("cat ~/lib/file; echo x >~/lib/file", "--ro", w.Path("~/lib")).Fails().Has("shared", "Read-only file system")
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

// Each call has a bad argument, so any other error than the filter's shows that it got through.
func TestSeccomp(t *testing.T) {
	const badFD = 9999
	numbers := map[string]string{
		fmt.Sprintf("%d,1,1,1", unix.SYS_MOUNT):              "EPERM",
		fmt.Sprintf("%d,9999", unix.SYS_KEYCTL):              "EPERM",
		fmt.Sprintf("%d,1", unix.SYS_UNSHARE):                "EPERM",
		fmt.Sprintf("%d,%d", unix.SYS_SETNS, badFD):          "EPERM",
		fmt.Sprintf("%d,1,1", unix.SYS_CLONE3):               "ENOSYS",
		fmt.Sprintf("%d,%d", unix.SYS_IO_URING_ENTER, badFD): "ENOSYS",
		fmt.Sprintf("%d,%d,1", unix.SYS_OPEN_TREE, badFD):    "ENOSYS",
		fmt.Sprintf("%d,1,0,1", unix.SYS_PERF_EVENT_OPEN):    "EPERM",
	}
	arguments := map[string]string{
		fmt.Sprintf("%d,%d,%d", unix.SYS_IOCTL, badFD, unix.TIOCSTI):           "EPERM",
		fmt.Sprintf("%d,%d,%d", unix.SYS_IOCTL, badFD, 1<<32|unix.TIOCSTI):     "EPERM",
		fmt.Sprintf("%d,%d,%d", unix.SYS_IOCTL, badFD, unix.TIOCLINUX):         "EPERM",
		fmt.Sprintf("%d,%d", unix.SYS_CLONE, unix.CLONE_NEWUSER|unix.CLONE_FS): "EPERM",
		fmt.Sprintf("%d,%d,9999", unix.SYS_SOCKET, unix.AF_VSOCK):              "EAFNOSUPPORT",
		fmt.Sprintf("%d,%d,9999", unix.SYS_SOCKET, unix.AF_KEY):                "EAFNOSUPPORT",
		fmt.Sprintf("%d,%d,9999", unix.SYS_SOCKET, 1<<32|unix.AF_PACKET):       "EAFNOSUPPORT",
	}
	allowed := []string{fmt.Sprintf("%d,%d,%d", unix.SYS_IOCTL, badFD, unix.TCGETS), fmt.Sprintf("%d,%d,9999", unix.SYS_SOCKET, unix.AF_INET)}
	w := world(t)
	for _, set := range []struct {
		refused map[string]string
		alone   bool
	}{{numbers, true}, {arguments, false}} {
		var calls, want []string
		for c, errno := range set.refused {
			calls, want = append(calls, c), append(want, errno)
		}
		for i, got := range strings.Fields(probeOutside(w, append([]string{"syscall"}, calls...)...).Stdout) {
			if got == want[i] {
				t.Logf("call %s fails with %s outside too", calls[i], got)
			}
		}
		calls, want = append(calls, allowed...), append(want, "EBADF", "EINVAL")
		probeInside(w, append([]string{"syscall"}, calls...)...).Prints(strings.Join(want, " "))
		if set.alone {
			probeOutside(w, append([]string{"allowlist"}, calls...)...).Prints(strings.Join(want, " "))
		}
	}
	probeOutside(w, "syscall", fmt.Sprintf("%d,1", unix.SYS_UNSHARE), fmt.Sprintf("%d,%d,%d", unix.SYS_IOCTL, badFD, unix.TIOCSTI)).Prints("EINVAL EBADF")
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
	w.Inside("for s in HUP INT QUIT TERM KILL STOP USR1 PIPE SEGV ABRT 16; do kill -$s 1; done; sleep 0.2; echo alive").OK().Prints("alive")
	w.Inside("echo x >>/run/asb/asb").Fails()
	w.Inside("ls /run/asb/.private").Fails()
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
	w.Asb("exec", "--socket", w.Path("~/s"), "--ro", harness.TestBinary(), harness.TestBinary(), "probe", "connect", w.Path("~/s")).Prints("connected: true")
}

func TestSocketInTheProjectIsRefused(t *testing.T) {
	needLandlock(t, 9)
	w := world(t)
	listener, err := net.Listen("unix", w.Path("s"))
	harness.Must(t, err)
	defer listener.Close()
	probeOutside(w, "connect", "s").Prints("connected: true")
	probeInside(w, "connect", "s").Prints("connected: false")
	w.Inside(`python3 -c 'import socket as s; a=s.socket(s.AF_UNIX); a.bind("own"); a.listen(); s.socket(s.AF_UNIX).connect("own")'`).OK()
}
