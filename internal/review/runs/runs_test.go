package runs

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, p Project) (*Lease, *Run) {
	t.Helper()
	lease, err := p.Acquire()
	check(t, err)
	_, err = lease.Copy.Sync(copies.Source{Project: review.Name(p.Path)}, &copies.Progress{})
	check(t, err)
	run, err := lease.Begin(Record{})
	check(t, err)
	return lease, run
}

func TestPrune(t *testing.T) {
	visible := func(string) bool { return false }
	p := Project{
		State:  store.Dir(t.TempDir()),
		Path:   t.TempDir(),
		Hidden: func(Hiding) (func(string) bool, error) { return visible, nil },
	}
	var leases []*Lease
	for range keepCopies + 2 {
		lease, _ := begin(t, p)
		leases = append(leases, lease)
	}
	check(t, os.WriteFile(leases[len(leases)-1].Copy.Tree()+"/work", nil, 0o600))
	for _, lease := range leases[1:] {
		lease.Close() // as if killed; the first goes on running
	}
	defer leases[0].Close()
	for range keepRuns {
		check(t, p.Refuse(Record{}, 125))
	}
	for _, c := range []struct {
		after       time.Duration
		runs, spare int
	}{{0, 2 + keepRuns, keepCopies}, {keepFor - time.Hour, 2 + keepRuns, keepCopies}, {keepFor + time.Hour, 2, 1}} {
		check(t, p.Prune(time.Now().Add(c.after)))
		list, broken := p.List(Runs)
		spare, _ := filepath.Glob(p.dir().Copy("*/files"))
		if len(list) != c.runs || len(spare) != c.spare || broken != nil || list[0].Ended() ||
			list[1].Changes.Files() != 1 {
			t.Fatalf("after %s: %d runs and %d spare, %v", c.after, len(list), len(spare), broken)
		}
	}
	lease, run := begin(t, p)
	defer lease.Close()
	if want := Runs.id(keepCopies + 2 + keepRuns + 1); run.RunID != want {
		t.Errorf("got %s, want %s", run.RunID, want)
	}
}
