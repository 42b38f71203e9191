// Package limits tests the caps under whichever mechanism the host has. With ASB_TEST_CGROUP=1
// that must be a cgroup.
package limits

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"asb/internal/sandbox/limits"
	"asb/test/harness"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "probe" {
		if err := probe(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	harness.Main(m)
}

// probing runs a probe in a sandbox of its own.
func probing(w *harness.World, job string, flags ...string) harness.Result {
	w.T.Helper()
	return w.Asb(
		slices.Concat(
			[]string{"exec", "--ro", harness.TestBinary()},
			flags,
			[]string{"--", harness.TestBinary(), "probe", job},
		)...)
}

// A box is a long-lived sandbox.
type box struct{ *harness.World }

func start(t *testing.T, flags ...string) box {
	w := harness.New(t)
	w.Asb(append([]string{"start", "--ro", harness.TestBinary()}, flags...)...).OK()
	t.Cleanup(func() { w.Asb("stop") })
	return box{w}
}

func (b box) probe(job string) harness.Result {
	b.T.Helper()
	return b.Asb("sh", harness.TestBinary(), "probe", job)
}

// cap returns what status says of a cap, and checks its mechanism.
func (b box) cap(kind limits.Kind, fallbacks ...limits.Mechanism) limits.Status {
	b.T.Helper()
	var status struct{ Limits []limits.Status }
	harness.Must(b.T, json.Unmarshal([]byte(b.Asb("status", "--json").OK().Stdout), &status))
	if os.Getenv("ASB_TEST_CGROUP") == "1" {
		fallbacks = nil
	}
	for _, s := range status.Limits {
		if s.Kind == kind && (s.Mechanism == limits.Cgroup || slices.Contains(fallbacks, s.Mechanism)) {
			return s
		}
	}
	b.T.Fatalf("%s is not capped as expected: %+v", kind, status.Limits)
	return limits.Status{}
}
