package runs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/store"
)

func newProject(t *testing.T) Project {
	path, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return Project{State: store.Dir(t.TempDir()), Path: path, Alone: func() bool { return true }}
}

func (p Project) try(source copies.Source) (*OpenSnapshot, error) {
	source.Project = review.Name(p.Path)
	return p.TakeSnapshot(source, Record{Snapshot: &Snapshot{Routine: source.Thrifty}}, &copies.Progress{})
}

func (p Project) write(t *testing.T, name, content string) {
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(p.Path, name)), 0o700))
	check(t, os.WriteFile(filepath.Join(p.Path, name), []byte(content), 0o600))
}

func TestSnapshotsArePrunedByAge(t *testing.T) {
	p := newProject(t)
	for i, routine := range []bool{false, false, true, true} {
		open, err := p.try(copies.Source{Thrifty: routine})
		check(t, err)
		p.write(t, "f", fmt.Sprint("version ", i))
		_, err = open.End(0, func(string) bool { return false })
		check(t, err)
	}
	for _, c := range []struct {
		after    time.Duration
		want     []string
		versions int
	}{
		{time.Hour, []string{"snap_001", "snap_002", "snap_003", "snap_004"}, 4},
		{keepRoutineFor + time.Hour, []string{"snap_001", "snap_002", "snap_004"}, 4},
		{keepFor + time.Hour, []string{"snap_002", "snap_004"}, 4},
	} {
		check(t, errors.Join(p.PruneSnapshots(time.Now().Add(c.after), 0), p.Sweep()))
		ids, _ := p.IDs(Snapshots)
		versions, _ := filepath.Glob(p.dir().Contents() + "/[0-9a-f]*[0-9a-f]")
		if !slices.Equal(ids, c.want) || len(versions) != c.versions {
			t.Errorf("after %s: %v, with %d versions", c.after, ids, len(versions))
		}
	}
	check(t, errors.Join(p.Remove("snap_002"), p.Sweep()))
	if versions, _ := filepath.Glob(p.dir().Contents() + "/[0-9a-f]*[0-9a-f]"); len(versions) != 2 {
		t.Errorf("one snapshot is left, with %d versions", len(versions))
	}
}

func TestLimitOnTheNumberOfFiles(t *testing.T) {
	p, source := newProject(t), copies.Source{Thrifty: true, MaxFiles: 10}
	p.write(t, ".gitignore", "ignored")
	for i := range 9 {
		p.write(t, fmt.Sprint("d/", i), "")
		p.write(t, fmt.Sprint("ignored/", i), "")
		p.write(t, fmt.Sprint(".git/", i), "")
	}
	open, err := p.try(source)
	check(t, err)
	if open.Close(); len(open.LeftOut) != 1 || open.LeftOut[0].Path != "ignored" {
		t.Errorf("it left out %v", open.LeftOut)
	}
	p.Hidden = func(Hiding) (func(string) bool, error) { return func(string) bool { return false }, nil }
	p.write(t, "one more", "")
	_, first := p.try(source)
	_, second := p.try(source)
	if !errors.As(first, new(copies.TooLargeError)) || !errors.Is(second, ErrStillTooLarge) {
		t.Errorf("got %v, and then %v", first, second)
	}
}
