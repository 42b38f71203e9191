package exec

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"asb/test/harness"
)

// The binary starts four times for each sandbox, so all its initialisation is paid four times.
// Allocations stand in for time, as they do not depend on the machine.
func TestPackageInitialisationStaysSmall(t *testing.T) {
	const own, each, total = 12, 400, 2200
	w := world(t)
	var sum int
	for line := range strings.Lines(w.Host("GODEBUG=inittrace=1 asb version").OK().Stderr) {
		var name string
		var at, took float64
		var bytes, allocs int
		_, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes, %d allocs", &name, &at, &took, &bytes,
			&allocs)
		harness.Must(t, err)
		limit := each
		if name == "main" || strings.HasPrefix(name, "asb/") {
			limit = own
		}
		if sum += allocs; allocs > limit {
			t.Errorf("%s makes %d allocations as it is initialised", name, allocs)
		}
	}
	if sum == 0 || sum > total {
		t.Errorf("initialisation makes %d allocations; want at most %d", sum, total)
	}
}

func TestMountsStayFew(t *testing.T) {
	const mounts, guards = 18, 6
	w := world(t)
	w.Host("git init -q .").OK()
	w.Env = append(w.Env, "PATH=/usr/bin:/bin")
	var plan struct{ Mounts, Guards []struct{ Path string } }
	harness.Must(t, json.Unmarshal([]byte(w.Asb("exec", "--dry-run", "--json", "true").OK().Stdout), &plan))
	if len(plan.Mounts) == 0 || len(plan.Mounts) > mounts || len(plan.Guards) > guards {
		t.Errorf("a plain project has the mounts %v and the guards %v", plan.Mounts, plan.Guards)
	}
}
