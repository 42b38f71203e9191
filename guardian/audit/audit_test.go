package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"asb/guardian/policy"
	"asb/internal/store"
)

func readAll(t *testing.T, r *Reader) (all []Entry) {
	t.Helper()
	if err := r.Read(func(e Entry) { all = append(all, e) }); err != nil {
		t.Fatal(err)
	}
	return all
}

// fill has several sandboxes write long entries at once, a little over 1 KiB each.
func fill(t *testing.T, state store.Dir, writers, each int) {
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			long := strings.Repeat("x", 2*maxField)
			l := Open(state, fmt.Sprint("box", w), long)
			for i := range each {
				l.Add(Entry{Dest: fmt.Sprint(i), Action: policy.Allow, Reason: long, Error: long})
			}
			if err := l.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func TestManyWritersLoseNothingAcrossARotation(t *testing.T) {
	state := store.Dir(t.TempDir())
	follower := NewReader(state)
	defer follower.Close()
	fill(t, state, 1, 1)
	first := readAll(t, follower)
	fill(t, state, 8, 1000)
	if _, err := os.Stat(state.OlderAuditLog()); err != nil {
		t.Fatal("the log did not rotate:", err)
	}
	late := NewReader(state)
	defer late.Close()
	if followed, all := len(first)+len(readAll(t, follower)), len(readAll(t, late)); followed != 8001 || all != 8001 {
		t.Fatalf("a follower saw %d entries and a new reader %d, want 8001", followed, all)
	}
}

func TestLogIsBoundedOnDisk(t *testing.T) {
	state := store.Dir(t.TempDir())
	fill(t, state, 5, 4000)
	var total int64
	files, _ := os.ReadDir(filepath.Dir(state.AuditLog()))
	for _, f := range files {
		info, _ := f.Info()
		total += info.Size()
	}
	if total < maxFile || total > 2*maxFile+20<<10 {
		t.Fatalf("the log takes %d bytes", total)
	}
}

func TestFloodIsCountedAndLeavesRoomForDenials(t *testing.T) {
	state := store.Dir(t.TempDir())
	l := Open(state, "box", "flood")
	for range 4 * burst {
		l.Add(Entry{Dest: "a.test:443", Action: policy.Allow})
	}
	l.Add(Entry{Dest: "b.test:443", Action: policy.Deny, Needs: "b.test"})
	l.Add(Entry{Dest: "t.test:443", Action: policy.Deny, Needs: "t.test", Telemetry: true})
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	r := NewReader(state)
	defer r.Close()
	all, accounted := readAll(t, r), 0
	for _, e := range all {
		n := 1
		if e.Kind == Dropped {
			_, _ = fmt.Sscan(e.Reason, &n)
		}
		accounted += n
	}
	if len(all) > 2*burst || accounted != 4*burst+2 {
		t.Errorf("%d lines account for %d decisions", len(all), accounted)
	}
	if rules, err := LastRefused(state, ""); err != nil || len(rules) == 0 || rules[len(rules)-1] != "b.test" {
		t.Errorf("LastRefused = %q, %v", rules, err)
	}
}

func TestTornLineCostsNoOtherEntry(t *testing.T) {
	state := store.Dir(t.TempDir())
	fill(t, state, 1, 1)
	if err := os.Truncate(state.AuditLog(), 50); err != nil {
		t.Fatal(err)
	}
	fill(t, state, 1, 2)
	r := NewReader(state)
	defer r.Close()
	if all := readAll(t, r); len(all) != 2 {
		t.Fatalf("read %d entries, want 2", len(all))
	}
}

func TestUnwritableLogIsReported(t *testing.T) {
	l := Open(store.Dir(os.DevNull), "box", "true")
	l.Add(Entry{})
	if l.Close() == nil {
		t.Fatal("a lost entry went unreported")
	}
}

func FuzzParseLine(f *testing.F) {
	f.Add([]byte(`{"ts":"20{"ts":"2026-01-02T03:04:05Z","dest":"a.test"}`))
	f.Fuzz(func(_ *testing.T, line []byte) { parseLine(line) })
}
