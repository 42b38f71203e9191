// Package install makes a package manager's install a transaction. The command works on a layer over
// the project, or on a copy of it. When it has succeeded, what an install is for comes over, and every
// other change is held for `asb accept`.
//
// It guarantees that the project does not change before Commit has stored its marker, and that from
// then on any asb can finish the work. Outside the dependency trees, nothing is replaced that the user
// has changed meanwhile. It does not judge what the dependency trees hold: that is what was installed.
package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/store"
)

// A Project is the installs of one project.
type Project struct {
	State  store.Dir
	Path   string
	Notify func(hint.Notice)
}

func (p Project) dir() store.ProjectDir { return p.State.Project(p.Path) }

// A stage is the directory of one install: its layer, its frozen changes, its marker, and the trees
// that it has replaced. Each has a new name, since the processes of a killed one may still be dying.
type stage string

func (s stage) upper() string  { return filepath.Join(string(s), "layer") }
func (s stage) work() string   { return filepath.Join(string(s), "work") }
func (s stage) set() string    { return filepath.Join(string(s), "set") }
func (s stage) trash() string  { return filepath.Join(string(s), "trash") }
func (s stage) marker() string { return filepath.Join(string(s), "apply.json") }

// remove takes the marker first, so that half a stage is never applied. What stays goes at the next try.
func (s stage) remove() {
	_ = os.Remove(s.marker())
	replaced, _ := os.ReadDir(s.trash())
	workers := review.NewWorkers()
	for _, tree := range replaced {
		workers.Go(func() error { return nofollow.RemoveAll(filepath.Join(s.trash(), tree.Name())) })
	}
	_ = workers.Wait()
	_ = nofollow.RemoveAll(string(s))
}

// A Transaction is one install, and the project's only one until it is closed.
type Transaction struct {
	Project
	turn    *os.File
	lease   exposure.Lease
	stage   stage
	began   time.Time
	project *nofollow.Dir // the project's, under whatever name it comes to have
	top     nofollow.Info
	keep    bool // the stage has work for the next asb
}

// Begin waits for the project's turn, and first finishes or clears away what an earlier install left.
func (p Project) Begin() (_ *Transaction, err error) {
	t := &Transaction{Project: p}
	t.turn, err = store.TryLock(p.dir().InstallLock())
	if errors.Is(err, store.ErrLocked) {
		p.Notify(hint.Notice{Text: "waiting for another install in this project"})
		t.turn, err = store.Lock(p.dir().InstallLock())
	}
	if err != nil {
		return nil, err
	}
	for _, stuck := range p.resume() {
		stuck.remove() // this install takes its place
	}
	if err := t.open(); err != nil {
		t.Close()
		return nil, fmt.Errorf("begin the install: %w", err)
	}
	return t, nil
}

func (t *Transaction) open() (err error) {
	if err := os.MkdirAll(t.dir().Install(""), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(t.dir().Install(""), "")
	if err != nil {
		return err
	}
	t.stage = stage(dir)
	if t.project, err = nofollow.OpenDir(t.Path); err != nil {
		return err
	}
	if t.top, err = t.project.Lstat("."); err != nil {
		return err
	}
	// A file that is moved over keeps the time at which the command wrote it, so the lending starts now.
	if t.lease, err = exposure.Lend(t.State, []string{t.Path}); err != nil {
		return err
	}
	t.began, err = nofollow.Tick(dir, 3*time.Second)
	return err
}

// Close ends the transaction. Without a Commit, all that the command wrote in the project is dropped.
// It may be called again.
func (t *Transaction) Close() {
	if t.stage != "" && !t.keep {
		t.stage.remove()
	}
	_ = t.lease.Close() // a lease that stays open only distrusts more
	if t.project != nil {
		t.project.Close()
	}
	t.turn.Close()
	t.stage, t.lease = "", nil
}

// Resume finishes an install whose apply was cut short, and clears away one that was killed earlier.
// It does not wait for one that is at work.
func (p Project) Resume() {
	if len(p.stages()) == 0 {
		return
	}
	if turn, err := store.TryLock(p.dir().InstallLock()); err == nil {
		defer turn.Close()
		p.resume()
	}
}

func (p Project) stages() (stages []stage) {
	entries, _ := os.ReadDir(p.dir().Install("")) // most projects have none
	for _, entry := range entries {
		stages = append(stages, stage(p.dir().Install(entry.Name())))
	}
	return stages
}

// resume returns the stages that cannot be finished. The caller has the turn.
func (p Project) resume() (stuck []stage) {
	for _, s := range p.stages() {
		m, err := store.Read[marker](s.marker(), markerVersion)
		if errors.Is(err, os.ErrNotExist) || (err == nil && !m.isFor(p.Path)) {
			s.remove()
			continue
		}
		if err == nil {
			err = p.finishLate(s, m)
		}
		if err != nil {
			text := fmt.Sprint("an install was cut short, and cannot be finished: ", err)
			p.Notify(hint.Notice{Warning: true, Text: text, Hint: "mend that, or run the install again"})
			stuck = append(stuck, s)
		}
	}
	return stuck
}

func (p Project) finishLate(s stage, m marker) error {
	lease, err := exposure.Lend(p.State, []string{p.Path})
	if err != nil {
		return err
	}
	defer lease.Close()
	set, err := review.Load(s.set())
	if err != nil {
		return err
	}
	p.Notify(hint.Notice{Text: "finishing an install that was cut short"})
	if _, err := p.finish(s, m, set); err != nil {
		return err
	}
	s.remove()
	return nil
}

// Touched reports whether the command may have written anything in the project.
func (t *Transaction) Touched(w Work) bool {
	entries, _ := os.ReadDir(t.stage.upper())
	return w.Copy != "" || len(entries) > 0
}
