package doctor

import (
	"errors"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"asb/internal/doctor"
	"asb/test/harness"
)

const envRemove = "REMOVE_FEATURE"

func TestMain(m *testing.M) {
	if name := os.Getenv(envRemove); name != "" {
		dir, err := os.Getwd()
		harness.Become(func() error { return errors.Join(err, removals()[name](), os.Chdir(dir)) })
	}
	harness.Main(m)
}

// removals take a feature away from the calling thread, which has a user and a mount namespace of its own.
func removals() map[string]func() error {
	zero := func(kind string) func() error {
		return func() error { return os.WriteFile("/proc/sys/user/max_"+kind+"_namespaces", []byte("0"), 0) }
	}
	return map[string]func() error{
		"nothing":         func() error { return nil },
		"user namespaces": zero("user"),
		"net namespaces":  zero("net"),
		"whole /proc":     func() error { return unix.Mount("/dev/null", "/proc/uptime", "", unix.MS_BIND, "") },
		"CLONE_NEWUSER": func() error {
			return refuse(unix.SYS_CLONE, unix.CLONE_NEWUSER, unix.CLONE_NEWUSER, unix.EPERM)
		},
		"mount":       func() error { return refuse(unix.SYS_MOUNT, 0, 0, unix.EPERM) },
		"sethostname": func() error { return refuse(unix.SYS_SETHOSTNAME, 0, 0, unix.EPERM) },
		"seccomp":     func() error { return refuse(unix.SYS_SECCOMP, 0, 0, unix.EINVAL) },
		"landlock": func() error {
			return refuse(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.EOPNOTSUPP)
		},
		"packet sockets": func() error {
			return refuse(unix.SYS_SOCKET, 0xff, unix.AF_PACKET, unix.EAFNOSUPPORT)
		},
		"what a profile refuses": loadProfile,
		"the real root": func() error {
			return errors.Join(unix.Mount("/", "/tmp", "", unix.MS_BIND|unix.MS_REC, ""), unix.Chroot("/tmp"))
		},
	}
}

// refuse makes a call fail if its first argument, masked, equals want.
func refuse(call, mask, want uint32, errno unix.Errno) error {
	const load, jumpIfEqual = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ
	filter := []unix.SockFilter{
		{Code: load, K: 0},
		{Code: jumpIfEqual, K: call, Jf: 4},
		{Code: load, K: 16},
		{Code: unix.BPF_ALU | unix.BPF_AND, K: mask},
		{Code: jumpIfEqual, K: want, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(
		unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER,
		0,
		uintptr(unsafe.Pointer(&program)),
	); errno != 0 {
		return errno
	}
	return nil
}

func asbWithout(w *harness.World, name string, args ...string) harness.Result {
	w.T.Helper()
	return w.Nested(envRemove+"="+name, append([]string{harness.Binary()}, args...)...)
}

func TestMissingFeature(t *testing.T) {
	w := harness.New(t)
	asbWithout(w, "nothing", "doctor").OK()
	for _, c := range []struct{ removed, check, detail, fix string }{
		{"user namespaces", "user namespaces", "user.max_user_namespaces is 0", "sysctl"},
		{"net namespaces", "mounts", "user.max_net_namespaces is 0", "sysctl"},
		{"whole /proc", "mounts", "parts of /proc are masked", "container"},
		{"CLONE_NEWUSER", "user namespaces", "a seccomp filter", "asb doctor --seccomp-profile"},
		{"mount", "mounts", "a seccomp filter", "asb doctor --seccomp-profile"},
		{"seccomp", "seccomp", "no seccomp filters", "CONFIG_SECCOMP_FILTER"},
		{"packet sockets", "network link", "not supported", "modprobe"},
		{"the real root", "user namespaces", "chroot", "outside the chroot"},
	} {
		t.Run(c.removed, func(t *testing.T) {
			w := harness.New(t)
			all := checks(t, asbWithout(w, c.removed, "doctor", "--json").Exits(1))
			expect(t, all, c.check, doctor.Failed, c.detail)
			expect(t, all, "sandbox", doctor.Skipped, "cannot start")
			asbWithout(w, c.removed, "exec", "--", "echo", "started").Exits(125).
				Prints("").
				Has(c.detail, "asb: hint: ", c.fix)
		})
	}
}

// Podman's profile refuses the call.
func TestTheHostsNameIsKeptWithoutSettingIt(t *testing.T) {
	name, err := os.Hostname()
	harness.Must(t, err)
	w := harness.New(t)
	asbWithout(w, "sethostname", "exec", "--", "uname", "-n").OK().Prints(name)
	asbWithout(w, "sethostname", "doctor").OK()
}

// Root in a user namespace of its own, with no capabilities, is what --cap-drop ALL leaves.
func TestRootWithoutSetfcap(t *testing.T) {
	harness.Need(t, "unshare", "setpriv")
	w := harness.New(t)
	const root = "unshare --map-root-user setpriv --bounding-set "
	w.Host(root + "-all,+setfcap asb exec -- true").OK()
	w.Host(root+"-all asb exec -- true").Exits(125).Has("root lacks CAP_SETFCAP", "ordinary user").Lacks("seccomp")
}

func TestNoLinkIsNeededWithNoNetwork(t *testing.T) {
	asbWithout(harness.New(t), "packet sockets", "exec", "--no-network", "--", "true").OK()
}

func TestProtectionsHoldWithoutLandlock(t *testing.T) {
	all := checks(t, asbWithout(harness.New(t), "landlock", "doctor", "--json").OK())
	expect(t, all, "landlock", doctor.Skipped, "lsm=")
	for _, name := range proofNames() {
		expect(t, all, name, doctor.OK, "")
	}
}

func TestTrialRefusesToRunByHand(t *testing.T) {
	harness.New(t).Asb(doctor.ProbeCommand, "mounts").Exits(125).Has("by hand")
}
