package exposure

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"asb/internal/store"
)

type world struct {
	*testing.T
	state store.Dir
	root  string
}

func newWorld(t *testing.T) world {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	return world{t, store.Dir(root + "/state"), root}
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// write makes an executable.
func (w world) write(rel, content string) string {
	path := filepath.Join(w.root, rel)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(content), 0o700))
	return path
}

func (w world) lend(rel string) Lease {
	lease, err := Lend(w.state, []string{filepath.Join(w.root, rel)})
	w.must(err)
	return lease
}

func (w world) expect(want map[string]bool) {
	w.Helper()
	for path, changed := range want {
		if Read(w.state).MayHaveChanged(path) != changed {
			w.Errorf("%s: want %v", path, changed)
		}
	}
}

func TestOnlyWhatChangedWhileLentIsDistrusted(t *testing.T) {
	w := newWorld(t)
	before := w.write("lent/before", "")
	first, second := w.lend("lent"), w.lend("lent")
	during, beside := w.write("lent/a/during", ""), w.write("beside", "")
	w.must(os.Chtimes(during, time.Unix(1, 0), time.Unix(1, 0)))
	w.must(first.Close())
	overlap := w.write("lent/overlap", "")
	w.must(second.Close())
	after := w.write("lent/after", "")
	w.expect(map[string]bool{before: false, during: true, beside: false, overlap: true, after: false})
	w.must(w.lend("lent").Close())
	w.expect(map[string]bool{before: false, during: true, after: false})
	if h := Read(w.state); h.LentSince(after, time.Now()) || !h.LentSince(after, time.Now().Add(-time.Hour)) {
		t.Error("LentSince is wrong")
	}
}

// Files are dated by a clock that ticks every few milliseconds, and a script is faster than that.
func TestChangesRightBesideALeaseAreToldApart(t *testing.T) {
	w := newWorld(t)
	w.must(os.Mkdir(w.root+"/lent", 0o700))
	link := func(name string, round int) string {
		path := fmt.Sprint(w.root, "/lent/", name, round)
		w.must(os.Symlink("target", path))
		return path
	}
	for round := 0; round < 50 && !t.Failed(); round++ {
		before := link("before", round)
		lease := w.lend("lent")
		during := link("during", round)
		w.must(lease.Close())
		w.expect(map[string]bool{before: false, during: true, link("after", round): false})
	}
}

func TestALeaseEndsAfterACrash(t *testing.T) {
	w := newWorld(t)
	lease := w.lend("lent")
	Settle(w.state, []string{w.root + "/lent"})
	during := w.write("lent/during", "")
	w.must(lease[0].Close()) // as the kernel does
	unnoticed := w.write("lent/unnoticed", "")
	w.expect(map[string]bool{during: true, unnoticed: true})
	w.expect(map[string]bool{during: true, w.write("lent/after", ""): false})
}

func TestPruningOnlyLosesTrust(t *testing.T) {
	w := newWorld(t)
	w.must(w.lend("lent").Close())
	random := rand.New(rand.NewPCG(1, 2))
	var data []byte
	var quiet, lent []time.Time
	for i, at := 0, uint64(0); i < maxPairs; i++ {
		length := 10 + random.Uint64N(1000)
		if i == 7 {
			length = 1e6
		}
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, at), at+length)
		quiet, lent = append(quiet, time.Unix(0, int64(at+5))), append(lent, time.Unix(0, int64(at+length+5)))
		at += length + 10
	}
	root := w.root + "/lent"
	w.must(os.WriteFile(w.state.Lent(root), data, 0o600))
	w.must(os.Chtimes(w.state.Lent(root), time.Time{}, time.Now().Add(-time.Minute))) // one more quiet time
	w.must(w.lend("lent").Close())
	if info, _ := os.Stat(w.state.Lent(root)); info.Size() != 2*keptPairs*pairSize {
		t.Errorf("the marker has %d bytes", info.Size())
	}
	marker := Read(w.state).markersOf(root)[0]
	for _, at := range lent {
		if marker.has(at) {
			t.Fatalf("%d has become quiet", at.UnixNano())
		}
	}
	if !marker.has(quiet[7]) || !marker.has(quiet[maxPairs-1]) {
		t.Error("the longest or the newest quiet time is lost")
	}
}

func TestNoProgramOfASandboxIsStarted(t *testing.T) {
	w := newWorld(t)
	const theirs = "#!/bin/sh\necho theirs\n"
	w.must(os.MkdirAll(string(w.state.Project(w.root+"/project")), 0o700))
	planted := w.write("project/bin/tool", theirs)
	w.must(WorkOn(w.state, w.root+"/project"))
	w.write("project/bin/only", theirs)
	lease := w.lend("shared")
	w.write("shared/tool", theirs)
	w.must(lease.Close())
	w.write("own/tool", "#!/bin/sh\necho own\n")
	w.write("own/calls", "#!/bin/sh\ntool\n")
	w.write("own/script", "#!"+planted+"\n")
	w.must(os.Symlink(planted, w.root+"/own/link"))
	t.Setenv("HOME", w.root)
	t.Setenv("PATH", strings.ReplaceAll(".:@/project/bin:@/shared:@/own", "@", w.root))
	t.Chdir(w.root + "/project/bin")
	h := Read(w.state)
	for line, runs := range map[string]bool{
		"tool": true, "calls": true, "A=b tool --flag": true, "~/own/tool": true,
		"only": false, "link": false, "script": false, planted: false, "./tool": false, w.root + "/shared/tool": false,
		"tool | link": false, "/bin/sh ~/project/bin/tool": false, `"$HOME/project/bin/tool"`: false,
	} {
		cmd, err := h.Shell(line)
		if !strings.ContainsAny(line, " ~$") {
			if _, direct := h.Command(line); (direct == nil) != runs {
				t.Errorf("%s: %v", line, direct)
			}
		}
		if (err == nil) != runs {
			t.Errorf("%s in a shell: %v", line, err)
		} else if runs {
			if out, _ := cmd.Output(); string(out) != "own\n" {
				t.Errorf("%s printed %q", line, out)
			}
		}
	}
}

func TestAReadOnlyVisitLendsNothing(t *testing.T) {
	w := newWorld(t)
	program := w.write("bin/vault", "")
	w.must(os.MkdirAll(string(w.state.Project(w.root+"/bin")), 0o700))
	if step, untrusted := Read(w.state).Untrusted(program); untrusted {
		t.Errorf("%s is distrusted after a visit", step)
	}
	w.must(WorkOn(w.state, w.root+"/bin"))
	if _, untrusted := Read(w.state).Untrusted(program); !untrusted {
		t.Error("it is trusted after a run")
	}
}

func TestAMarkerFollowsItsDirectory(t *testing.T) {
	w := newWorld(t)
	w.write("lent/mine", "")
	if Identity(w.root) == "" {
		t.Skip("the file system keeps no birth times")
	}
	lease := w.lend("lent")
	w.write("lent/theirs", "")
	w.must(errors.Join(lease.Close(), os.Rename(w.root+"/lent", w.root+"/renamed")))
	if h := Read(w.state); !h.MayHaveChanged(w.root+"/renamed/theirs") || h.MayHaveChanged(w.root+"/renamed/mine") {
		t.Error("a rename has changed who wrote what")
	}
}
