package limits

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestVictimsAreTheLargestAndNoMoreThanNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []usage
		for i, bytes := range rapid.SliceOf(rapid.Int64Range(0, 100)).Draw(t, "sizes") {
			all = append(all, usage{strconv.Itoa(i), bytes})
		}
		limit := rapid.Int64Range(1, 300).Draw(t, "limit")
		chosen := victims(slices.Clone(all), limit)
		left := total(all) - total(chosen)
		if left > limit {
			t.Fatalf("%d left", left)
		}
		for _, victim := range chosen {
			spared := slices.ContainsFunc(all,
				func(u usage) bool { return u.bytes > victim.bytes && !slices.Contains(chosen, u) })
			if spared || left+victim.bytes <= limit {
				t.Fatalf("%v died for nothing", victim)
			}
		}
	})
}

func TestSpreadWrapsAround(t *testing.T) {
	allowed := []int{0, 2, 4, 6}
	if got := spread(allowed, 2, 7); !slices.Equal(got, []int{0, 6}) {
		t.Errorf("got %v", got)
	}
	if got := spread(allowed, 9, 1); !slices.Equal(got, allowed) {
		t.Errorf("got %v", got)
	}
}

// The watchdog kills what it lists, so it must never be given the host's list.
func TestOurOwnProcIsRefused(t *testing.T) {
	if p, err := openProcs(os.Getpid()); err == nil {
		p.Close()
		t.Fatal("opened")
	}
}

func TestSweepSparesTheLivingAndStrangers(t *testing.T) {
	dir := t.TempDir()
	kept := map[string]bool{
		"asb-" + strconv.Itoa(os.Getpid()): true,
		"asb-99999999":                     false,
		"asb-1.scope":                      true,
		"99999999":                         true,
	}
	for name := range kept {
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	cgroup(dir).sweep()
	for name, want := range kept {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzProcessName(f *testing.F) {
	f.Add("sh) R 9 9 9 9 9 9 9 9 9 9 9 9 9 9 (")
	f.Fuzz(func(t *testing.T, name string) {
		cpuTicks(name)
		sumFields(name, "RssAnon:")
		if got := cpuTicks("7 (" + name + ") S 1 7 7 0 -1 0 0 0 0 0 1 20 300 4000 20 0"); got != 4321 {
			t.Fatalf("got %d", got)
		}
	})
}
