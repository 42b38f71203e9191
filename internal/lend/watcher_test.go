package lend

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/store"
)

func TestTheJournalOfAnOlderAsbIsRecovered(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	var older bytes.Buffer
	err := gob.NewEncoder(&older).Encode(struct {
		Project string
		Stamps  map[string]string
	}{root + "/project", map[string]string{"a": "b"}})
	for _, name := range []string{"project/.npmrc", "scratch/gitguard.v1", "project/a/.envrc"} {
		time.Sleep(15 * time.Millisecond) // a tick of the clock for files
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, older.Bytes(), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	var said string
	Recover(store.Dir(root+"/state"), root+"/scratch", func(n hint.Notice) { said += n.Text })
	if !strings.HasSuffix(said, ": a/.envrc") {
		t.Errorf("got %q", said)
	}
}

// BenchmarkPlainStart is all that the watcher adds to a command that changes nothing, in projects
// of more directories than it looks at then.
func BenchmarkPlainStart(b *testing.B) {
	for _, packages := range []int{50, 500} {
		b.Run(fmt.Sprint(packages, " packages"), func(b *testing.B) {
			root, _ := filepath.EvalSymlinks(b.TempDir())
			project := root + "/project"
			for i := range packages * 25 {
				dir := fmt.Sprintf("%s/packages/%d/%d", project, i/25, i%25)
				if err := errors.Join(
					os.MkdirAll(dir, 0o700),
					os.WriteFile(dir+"/../package.json", []byte(`{"scripts":{"a":"b"}}`), 0o600),
				); err != nil {
					b.Fatal(err)
				}
			}
			p := plan.Plan{
				Project: plan.Project{Path: project, Source: project},
				Lent:    plan.Lent{State: root + "/state"},
			}
			once := func() { Start(p, root+"/scratch", func(n hint.Notice) { b.Error(n) }).Close() }
			once()
			for b.Loop() {
				once()
			}
		})
	}
}

// Only the first write to a shared mapping moves a file's change time.
func TestAFileThatChangesWithoutItsStampAfterALookIsNamedAgain(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	project := root + "/project"
	if err := errors.Join(os.Mkdir(project, 0o700), os.WriteFile(project+"/.envrc", []byte("one"), 0o600)); err != nil {
		t.Fatal(err)
	}
	named := 0
	p := plan.Plan{Project: plan.Project{Path: project, Source: project}, Lent: plan.Lent{State: root + "/state"}}
	w := Start(p, root+"/scratch", func(n hint.Notice) { named += strings.Count(n.Text, ".envrc") })
	file, err := os.OpenFile(project+"/.envrc", os.O_RDWR, 0)
	if err = errors.Join(err, w.Ready()); err != nil {
		t.Fatal(err)
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err = errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	copy(mapped, "two")
	time.Sleep(30 * time.Millisecond) // until it has a stamp
	w.Look()
	w.Look()
	copy(mapped, "six")
	err = unix.Munmap(mapped)
	w.Close()
	if err != nil || named != 2 {
		t.Errorf("two changes were named %d times (%v)", named, err)
	}
}
