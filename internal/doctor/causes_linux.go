package doctor

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/store"
)

//go:embed asb.apparmor
var apparmorProfile string

// A machine is what may explain a failure. It never decides whether there is one.
type machine struct {
	self          string
	release       string
	sysctl        func(name string) string
	noProc        bool
	filtered      bool // a seccomp filter is already in force
	engine        engine
	obstacles     obstacles
	insideSandbox bool
}

func readMachine() machine {
	read := func(path string) string {
		data, _ := os.ReadFile(path)
		return strings.TrimSpace(string(data))
	}
	exists := func(path string) bool { return unix.Access(path, unix.F_OK) == nil }
	status := read("/proc/self/status")
	self, _ := os.Executable()
	return machine{
		self:          self,
		release:       read("/proc/sys/kernel/osrelease"),
		sysctl:        func(name string) string { return read("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) },
		noProc:        status == "",
		filtered:      strings.Contains(status, "\nSeccomp:\t2"),
		engine:        detectEngine(exists, os.Getenv),
		obstacles:     findObstacles(status, read("/proc/self/mounts"), read("/proc/self/attr/current")),
		insideSandbox: os.Getenv("ASB_SANDBOX") != "",
	}
}

// A cause explains a failure when it applies. The first that applies wins.
type cause struct {
	applies             bool
	detail, fix, script string
}

func causes(f failure, m machine) []cause {
	at := func(steps ...step) bool { return slices.Contains(steps, f.Step) }
	denied := f.Errno == unix.EPERM || f.Errno == unix.EACCES
	lift := func(o obstacle) string {
		found := m.obstacles
		found[o] = true
		return m.engine.fix(found)
	}
	return []cause{
		{applies: m.insideSandbox, detail: "asb is already inside an asb sandbox, and they do not nest",
			fix: "run the command without asb, or run asb outside"},
		{applies: m.noProc, detail: "/proc is not mounted", fix: "sudo mount -t proc proc /proc"},
		// WSL 2 spells it in lower case.
		{applies: strings.Contains(m.release, "Microsoft"), detail: "WSL 1 has no Linux kernel",
			fix: "in Windows, run: wsl --set-version DISTRIBUTION 2"},
		{applies: at(stepCreate) && denied && m.sysctl("kernel.unprivileged_userns_clone") == "0",
			detail: "kernel.unprivileged_userns_clone is 0", fix: sysctlFix("kernel.unprivileged_userns_clone=1")},
		exhausted(f, m),
		{applies: at(stepCreate) && f.Errno == unix.EPERM && m.obstacles[noSetfcap],
			detail: "root lacks CAP_SETFCAP, without which the kernel does not map root into a user namespace",
			fix:    lift(noSetfcap) + "; an ordinary user needs no capability"},
		// Under a container's filter, the host's AppArmor setting is visible but beside the point.
		{
			applies: at(stepCreate, stepUse, stepMount) && denied && !m.filtered &&
				m.sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1",
			detail: "AppArmor restricts them to programs that have a profile",
			fix:    "install a profile for asb:",
			script: apparmorScript(m.self),
		},
		{
			applies: at(stepProc) && denied,
			detail:  "parts of /proc are masked, as in a container, so the kernel refuses a new one",
			fix:     lift(maskedProc),
		},
		{
			applies: m.obstacles[appArmor] && f.Errno == unix.EACCES,
			detail:  "the container's AppArmor profile refuses to " + string(f.Step),
			fix:     lift(appArmor),
		},
		{applies: m.filtered && (denied || f.Errno == unix.ENOSYS),
			detail: "a seccomp filter, such as a container's, refuses to " + string(f.Step), fix: lift(filter)},
		{
			applies: at(stepCreate) && f.Errno == unix.EPERM,
			detail:  "they are refused, as they are in a chroot or by a security module",
			fix:     "run asb outside the chroot, or look in the kernel's audit log for the denial",
		},
		{applies: at(stepCreate) && f.Errno == unix.EINVAL, detail: "the kernel was built without them",
			fix: "use a kernel with CONFIG_USER_NS, CONFIG_PID_NS and CONFIG_NET_NS"},
		{
			applies: at(stepReadOnly) && f.Errno == unix.ENOSYS,
			detail:  "Linux " + m.release + " has no mount_setattr",
			fix:     "use Linux 5.14 or later",
		},
		{
			applies: at(stepPivot) && f.Errno == unix.EINVAL,
			detail:  "the root is an initial RAM disk, which cannot be left",
			fix:     "switch_root to a mounted file system first",
		},
		{applies: at(stepSeccomp), detail: "the kernel has no seccomp filters with notifications",
			fix: "use Linux 5.14 or later, with CONFIG_SECCOMP_FILTER"},
		{
			applies: at(stepLink),
			detail:  f.Text,
			fix:     "sudo modprobe -a veth af_packet; until then, --no-network still works",
		},
	}
}

func explain(f failure, m machine) Result {
	for _, c := range causes(f, m) {
		if c.applies {
			return Result{Status: Failed, Detail: c.detail, Fix: c.fix, Script: c.script}
		}
	}
	return Result{
		Status: Failed,
		Detail: fmt.Sprintf("cannot %s: %s", f.Step, f.Text),
		Fix:    "look in the kernel's log for a denial: sudo dmesg",
	}
}

// exhausted explains ENOSPC, which is how the kernel says that a kind of namespace is used up.
func exhausted(f failure, m machine) cause {
	applies := f.Step == stepCreate && f.Errno == unix.ENOSPC
	for _, kind := range []string{"user", "mnt", "pid", "net", "ipc", "uts"} {
		if name := "user.max_" + kind + "_namespaces"; m.sysctl(name) == "0" {
			return cause{applies: applies, detail: name + " is 0", fix: sysctlFix(name + "=16384")}
		}
	}
	return cause{applies: applies, detail: "a limit on namespaces is reached, here or in an outer container",
		fix: "raise it there; to see the limits: grep . /proc/sys/user/max_*_namespaces"}
}

func sysctlFix(setting string) string {
	return "echo " + setting + " | sudo tee -a /etc/sysctl.d/60-asb.conf && sudo sysctl --system"
}

// apparmorScript installs the profile for the binary at self. Each path gets its own profile, so
// that two installations do not displace each other.
func apparmorScript(self string) string {
	name := "asb-" + store.Key(self)
	profile := strings.Replace(apparmorProfile, `asb "/usr/bin/asb"`, name+` "`+apparmorPath(self)+`"`, 1)
	return fmt.Sprintf(
		"sudo tee /etc/apparmor.d/%[1]s >/dev/null <<'EOF'\n%[2]sEOF\n"+
			"sudo apparmor_parser --replace /etc/apparmor.d/%[1]s",
		name,
		profile,
	)
}

// apparmorPath keeps a path from being read as a pattern or as more of the profile.
func apparmorPath(path string) string {
	var b strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || strings.IndexByte(`"\*?[]{}^@,#`, c) >= 0 {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
