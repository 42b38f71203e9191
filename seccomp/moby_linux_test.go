package seccomp

import (
	"os"
	"slices"
	"strings"
	"testing"

	moby "github.com/moby/profiles/seccomp"
)

// mobyAllows returns Moby's list for a container without capabilities, on amd64 or arm64.
func mobyAllows() (names []string) {
	for _, call := range moby.DefaultProfile().Syscalls {
		when := call.Includes
		if privileged := when != nil && len(when.Caps) > 0; privileged || call.Action != "SCMP_ACT_ALLOW" {
			continue
		}
		if when == nil || len(when.Arches) == 0 || slices.Contains(when.Arches, "amd64") ||
			slices.Contains(when.Arches, "arm64") {
			names = append(names, call.Names...)
		}
	}
	return names
}

// After a new version of Moby's profile, UPDATE=1 rewrites the list, and git shows what to review.
func TestAllowlistFollowsMoby(t *testing.T) {
	// Moby ties these to a capability that the kernel does not ask for. They only place the
	// caller's own memory, and numerical libraries use them.
	added := []string{"get_mempolicy", "set_mempolicy", "mbind", "set_mempolicy_home_node"}
	removed := []string{
		"io_uring_setup", "io_uring_enter", "io_uring_register", // their operations pass no filter
		"clone3",     // its flags are in memory, where a filter cannot look
		"modify_ldt", // it serves 16- and 32-bit code
	}
	want := slices.DeleteFunc(append(mobyAllows(), added...),
		func(name string) bool { return slices.Contains(removed, name) })
	slices.Sort(want)
	want = slices.Compact(want)
	if os.Getenv("UPDATE") == "1" {
		if err := os.WriteFile("allowlist.txt", []byte(strings.Join(want, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	have := strings.Fields(allowlist)
	for _, name := range want {
		if !slices.Contains(have, name) {
			t.Errorf("allowlist.txt lacks %s", name)
		}
	}
	for _, name := range have {
		if !slices.Contains(want, name) {
			t.Errorf("allowlist.txt has %s, which Moby refuses", name)
		}
	}
}
