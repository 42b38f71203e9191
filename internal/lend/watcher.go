// Package lend looks after the directories that a sandbox has in view, for as long as it runs.
//
// Whatever it does for the project it does for every writable root: it has git's control files
// watched, holds or names what the host would run, moves out a program that would take the place of an
// essential one, and separates hard links. In every root it hides a .env file that appears. All of
// this rests on one survey, and one journal lets the next asb finish after a crash. It is detection,
// not prevention: the host can act on a file, and a command can read one, before the next look.
package lend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"asb/internal/fspath"
	"asb/internal/git/protect"
	"asb/internal/hint"
	"asb/internal/lend/quarantine"
	"asb/internal/lend/survey"
	"asb/internal/plan"
)

// While commands run, the survey is refreshed at these intervals, so that what appears is covered
// within a second. Only roots that take over 60 ms to check make it slower.
const soonest, latest = 250 * time.Millisecond, 500 * time.Millisecond

// ErrEnded is why a Sandbox takes no more guards once its last process has gone.
var ErrEnded = errors.New("the sandbox has ended")

// A Sandbox is what a Watcher needs of the one that it looks after.
type Sandbox interface {
	// Plan says what is in view now.
	Plan() plan.Plan
	// Guard adds guards while commands run.
	Guard([]plan.Guard) error
	// Change makes and lifts private copies, which the Plan does not show.
	Change(plan.Change) error
	// Seal hides the ignored files that hold secrets by now.
	Seal() error
	// End kills every command, and does not wait for them.
	End(reason error)
}

// Options are what a Watcher needs beside the Plan.
type Options struct {
	Scratch string
	Survey  *survey.Survey // on which the Plan was made
	Sandbox Sandbox
	Notify  func(hint.Notice) // it may be called from any goroutine
}

// A Watcher looks after the roots of one sandbox.
type Watcher struct {
	Options
	git      *protect.Watcher
	file     *journalFile
	ready    func() error
	stop     context.CancelFunc
	watching sync.WaitGroup
	hider    hider

	mu sync.Mutex
	lookout
	sessions    int
	idle        bool // the sandbox has no process but asb's own
	closed      bool
	fetchHeads  []*os.File
	unoffered   []string // what has been held since the user was last offered it
	linkFailure string   // the last one that was told
}

// Start makes git's private copies, and takes the first look in the background. No command may run
// before Ready has returned.
func Start(p plan.Plan, o Options) (_ *Watcher, err error) {
	o.Survey.Keep(func(root survey.Root) bool { return inView(p, root.Path) })
	for _, root := range p.Lent.Roots {
		o.Survey.Add(survey.Root{Path: root})
	}
	w := &Watcher{Options: o, file: &journalFile{path: journalPath(o.Scratch)}, idle: len(p.Command) == 0}
	w.lookout = lookout{loan: newLoan(p, o.Survey), survey: o.Survey, moved: o.Survey.Follow(), notify: o.Notify}
	w.hider.Watcher, w.hider.began = w, time.Now()
	forGit := gitOptions(o.Scratch, &w.lookout, w.file, o.Survey.Follow())
	forGit.End = func(reason error) { o.Sandbox.End(reason) }
	if w.git, err = protect.Start(p, forGit); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	w.ready = sync.OnceValue(w.begin)
	w.watching.Go(func() {
		if w.ready() == nil {
			w.watch(ctx)
		}
	})
	return w, nil
}

func (w *Watcher) begin() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	gitBegun := make(chan error, 1)
	go func() { gitBegun <- w.git.Begin(w.idle) }()
	w.recall()
	quarantine.Dir(w.Quarantine).Claim(w.Project)
	if err := <-gitBegun; err != nil {
		return err
	}
	if w.idle {
		w.markIdle()
	}
	return w.file.record(w.loan)
}

// Ready waits for the first look.
func (w *Watcher) Ready() error { return w.ready() }

func (w *Watcher) watch(ctx context.Context) {
	for wait := soonest; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		start := time.Now()
		waiting := w.patrol()
		took := time.Since(start)
		wait = max(min(50*took, latest), 8*took, soonest)
		if waiting {
			wait = max(soonest, 2*took)
		}
	}
}

// patrol is one look at a sandbox whose commands run. It reports whether a file waits to be hidden.
func (w *Watcher) patrol() (waiting bool) {
	w.mu.Lock()
	idle := w.idle
	if !idle {
		w.refresh(survey.Writable)
		w.moveOutShadows()
		w.follow(false)
		_ = w.liftDropped() // the kernel has taken most of them away already
		if err := w.separate(); err != nil && err.Error() != w.linkFailure {
			w.linkFailure = err.Error()
			w.Notify(hint.Notice{Warning: true, Text: "cannot " + err.Error(), Hint: keepLinksHint})
		}
	}
	w.mu.Unlock()
	return !idle && w.hider.patrol()
}

func (w *Watcher) separate() error {
	return Separation{w.State, w.Project, w.paths(), w.Notify, new(atomic.Int64), new(atomic.Int64)}.Separate(w.Survey)
}

// Join guarantees that a command which joins finds every file hidden, and every hard link separated,
// that a new sandbox would. The command must not start if it fails.
func (w *Watcher) Join() error {
	w.mu.Lock()
	w.refresh(survey.Writable)
	err := w.separate()
	w.mu.Unlock()
	return errors.Join(err, w.hider.join())
}

// Busy must return before each session is handed to the supervisor.
func (w *Watcher) Busy() {
	p := w.Sandbox.Plan()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sessions++; w.sessions > 1 && !w.idle {
		return
	}
	wasIdle := w.idle
	if wasIdle {
		_ = os.Remove(idlePath(w.Scratch))
		w.idle = false
		w.adopt()
		_ = w.liftDropped() // as in patrol
		w.git.Busy()
	}
	if covered := w.cover(p); covered || wasIdle {
		_ = w.file.record(w.loan) // an older journal only makes Recover stricter
	}
}

// Admit follows Busy, and readies git's hooks for the command. The command must not start if it fails.
func (w *Watcher) Admit(use plan.Use) error { return w.git.Admit(use) }

// Idle is the supervisor's word that its sessions, so many in all, have ended with all their
// processes. What changes from then until Busy is the user's.
func (w *Watcher) Idle(sessions int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if sessions != w.sessions || w.idle || w.closed {
		return
	}
	w.unoffered = append(w.unoffered, w.look(lastEnded)...)
	_ = w.file.record(w.loan) // else a crash repeats a notice
	if w.idle = w.git.Idle(); w.idle {
		w.markIdle()
	}
}

// markIdle tells Recover, which is only stricter without it. The mark is a file because removing
// one works on a full disk.
func (w *Watcher) markIdle() { _ = os.WriteFile(idlePath(w.Scratch), nil, 0o600) }

func idlePath(scratch string) string { return filepath.Join(scratch, "idle") }

// Look tells of what has changed since the last look.
func (w *Watcher) Look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookIfBusy(asked)
}

// Ended is Look for when a command has ended, and so holds what the host would run unasked. After
// Close it does no more than return the paths that have been held since it was last called.
func (w *Watcher) Ended() (held []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookIfBusy(oneEnded)
	held, w.unoffered = w.unoffered, nil
	return held
}

func (w *Watcher) lookIfBusy(why occasion) {
	if !w.idle && !w.closed {
		w.unoffered = append(w.unoffered, w.look(why)...)
		_ = w.file.record(w.loan) // else a crash repeats a notice
	}
}

// Add looks after the directories of a grant, which the survey has already, as Start would have. It
// must return before a command can reach them. Only what lies in them is taken for the user's.
func (w *Watcher) Add(c plan.Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, root := range c.Lent.Roots {
		w.Survey.Add(survey.Root{Path: root})
	}
	w.refresh(survey.Writable)
	w.borrow(c, w.Survey)
	w.adoptIn(c.Lent.Roots)
	return errors.Join(w.separate(), w.git.Add(c), w.file.record(w.loan))
}

// Close takes the last look. Call it when the sandbox's last process is gone. If it returns
// protect.ErrControlStays, the scratch directory must stay for Recover.
func (w *Watcher) Close() error {
	w.stop()
	w.watching.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if !w.idle && w.ready() == nil {
		w.unoffered = append(w.unoffered, w.look(lastEnded)...)
	}
	w.releaseFetchHeads()
	w.remember()
	w.Survey.Save()
	if err := w.git.Close(); err != nil {
		_ = w.file.record(w.loan) // so that what was reported is not reported again
		return err
	}
	return os.RemoveAll(w.file.path)
}

// inView reports whether the sandbox sees the host's own dir, or a part of it.
func inView(p plan.Plan, dir string) bool {
	for _, m := range p.Mounts {
		if m.Kind == plan.Bind && !m.Private && fspath.Within(m.Source, dir) {
			return true
		}
	}
	return len(p.Appearances(dir)) > 0
}
