package doctor

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	moby "github.com/moby/profiles/seccomp"
)

// After a new version of Moby's profile, UPDATE=1 rewrites the file, and git shows what to review.
func TestSeccompProfileIsMobysAndOneRule(t *testing.T) {
	added := &moby.Syscall{
		Comment: "Added for asb, " +
			"which makes namespaces and mounts in them. The rest is Moby's default profile (Apache License 2.0).",
	}
	added.Action = "SCMP_ACT_ALLOW"
	added.Names = []string{
		"clone",
		"mount",
		"mount_setattr",
		"move_mount",
		"open_tree",
		"pivot_root",
		"setns",
		"umount2",
		"unshare",
	}
	profile := moby.DefaultProfile()
	profile.Syscalls = append(profile.Syscalls, added)
	want, err := json.MarshalIndent(profile, "", "\t")
	want = append(want, '\n')
	if err == nil && os.Getenv("UPDATE") == "1" {
		err = os.WriteFile("asb-seccomp.json", want, 0o644)
	} else if SeccompProfile != string(want) {
		t.Error("asb-seccomp.json is out of date")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFixIsInTheEnginesWordsAndLiftsNoMore(t *testing.T) {
	const profile = "; to make that file: asb doctor --seccomp-profile >asb-seccomp.json"
	for _, c := range []struct {
		marks string
		found obstacles
		want  string
	}{
		{"/run/.containerenv", obstacles{maskedProc: true}, "start the container with --security-opt 'unmask=/proc/*'"},
		{"/.dockerenv", obstacles{noSetfcap: true}, "start the container with --cap-add SETFCAP"},
		{
			"/.dockerenv", obstacles{filter: true, maskedProc: true, appArmor: true},
			"start the container with --security-opt seccomp=asb-seccomp.json --security-opt systempaths=unconfined " +
				"--security-opt apparmor=unconfined" + profile,
		},
		{
			"/run/.containerenv /var/run/secrets/kubernetes.io", obstacles{appArmor: true, noSetfcap: true},
			"in the container's securityContext, set appArmorProfile: {type: Unconfined}, " +
				"capabilities: {add: [SETFCAP]}",
		},
		{"", obstacles{filter: true}, "if this is a container, " +
			"start it with the like of Docker's --security-opt seccomp=asb-seccomp.json" + profile},
	} {
		e := detectEngine(func(path string) bool { return strings.Contains(c.marks, path) },
			func(string) string { return "" })
		if got := e.fix(c.found); got != c.want {
			t.Errorf("%q: got %q", c.marks, got)
		}
	}
}

func TestObstaclesAreReadFromProc(t *testing.T) {
	const plain = "proc /proc proc rw 0 0\nsystemd-1 /proc/sys/fs/binfmt_misc autofs rw 0 0\n"
	if got := findObstacles("", plain, "unconfined"); got[maskedProc] || got[appArmor] {
		t.Errorf("an ordinary machine has %v", got)
	}
	if got := findObstacles("", plain+"tmpfs /proc/kcore tmpfs rw 0 0", "docker-default (enforce)"); !got[maskedProc] ||
		!got[appArmor] {
		t.Errorf("a container has %v", got)
	}
}
