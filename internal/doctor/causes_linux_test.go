package doctor

import (
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// These are the causes that a test cannot bring about. test/doctor brings about the others.
func TestCauses(t *testing.T) {
	const apparmor, clone = "kernel.apparmor_restrict_unprivileged_userns=1", "kernel.unprivileged_userns_clone=0"
	for _, c := range []struct {
		step         step
		errno        unix.Errno
		machine      machine
		sysctl, want string
	}{
		{stepCreate, unix.EACCES, machine{}, apparmor, "AppArmor restricts"},
		{stepUse, unix.EPERM, machine{}, apparmor, "AppArmor restricts"},
		{stepCreate, unix.EPERM, machine{filtered: true}, apparmor, "seccomp filter"},
		{stepProc, unix.EPERM, machine{}, apparmor, "masked"},
		{stepCreate, unix.EPERM, machine{}, clone, "unprivileged_userns_clone is 0"},
		{stepMount, unix.EACCES, machine{obstacles: obstacles{appArmor: true}, filtered: true}, "",
			"container's AppArmor"},
		{stepCreate, unix.EINVAL, machine{release: "4.4.0-19041-Microsoft"}, "", "WSL 1"},
		{stepCreate, unix.EINVAL, machine{release: "5.15.153.1-microsoft-standard-WSL2"}, "", "built without"},
		{stepReadOnly, unix.ENOSYS, machine{release: "5.10.0"}, "", "5.10.0 has no mount_setattr"},
		{stepMount, unix.EIO, machine{}, apparmor, "cannot mount a tmpfs: input/output error"},
	} {
		c.machine.sysctl = func(name string) string { return strings.TrimPrefix(c.sysctl, name+"=") }
		c.machine.engine = docker()
		got := explain(*failed(c.step, c.errno), c.machine)
		if got.Status != Failed || !strings.Contains(got.Detail, c.want) || got.Fix == "" {
			t.Errorf("%s, %v: got %+v, want %q and a fix", c.step, c.errno, got, c.want)
		}
	}
}

func TestLandlockLevels(t *testing.T) {
	for abi, want := range map[int]Status{1: Skipped, 2: Warning, 8: Warning, 9: OK} {
		if got := describeLandlock(abi, 0); got.Status != want {
			t.Errorf("ABI %d: got %+v, want %s", abi, got, want)
		}
	}
}

func TestAppArmorScriptKeepsThePathAsText(t *testing.T) {
	script := apparmorScript("/home/a b/$(x)/*\"\nEOF\n/asb")
	stubs := `sudo() { echo "$1" >&2; [ "$1" != tee ] || cat >&2; }; `
	out, err := exec.Command("sh", "-ec", stubs+script).CombinedOutput()
	want := ` "/home/a b/$(x)/\052\042\012EOF\012/asb" flags=(unconfined) {` + "\n  userns,\n}\napparmor_parser\n"
	if err != nil || !strings.HasSuffix(string(out), want) {
		t.Errorf("%v:\n%s", err, out)
	}
}
