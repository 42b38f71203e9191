// Package protect keeps a sandbox from making the host's git run something. Git inside gets private
// copies of its config and hooks, whose changes are held for the user to accept. Any other control
// file that appears or changes is moved out of the repository. That is detection, not prevention:
// such a file is in place until the next look, and a command that keeps planting one is ended.
package protect

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/quarantine"
	"asb/internal/plan"
	"asb/internal/text"
)

const (
	firstLook = 100 * time.Millisecond // a command that ends sooner does not wait for inotify to close
	interval  = 250 * time.Millisecond // between looks, where there are no events
	backstop  = 2 * time.Second        // where there are: a write through a mapping or a hard link makes none
)

// ErrControlStays means that the host's git may still obey something that a sandbox wrote.
var ErrControlStays = errors.New("a git control file that appeared in a sandbox is still in place")

// Options are what a Watcher needs from whoever watches all that the sandbox can write.
type Options struct {
	Scratch string
	Notify  func(hint.Notice) // it is called from a goroutine
	// Repositories returns the directories in the writable roots that may be repositories, as last surveyed.
	Repositories func() []string
	// Moved returns how the roots have moved since it was last called, or nil.
	Moved func() fspath.Moves
	// Record keeps what Recover needs.
	Record func(journal []byte) error
	// End kills the sandbox's commands. It does not wait for them.
	End func(reason error)
}

// A Watcher looks after the repositories of one sandbox.
type Watcher struct {
	Options
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu sync.Mutex
	journal
	idle        bool  // the sandbox has no process but asb's own
	before      int64 // see Recover
	events      *events
	indexes     map[string]index
	points      []mountPoint
	failed      map[string]bool // paths that could not be moved, and have been reported
	named       map[string]bool // paths whose change has been reported
	moves       int
	unreadSince map[string]time.Time // of each index that the last look could not read
	plants      plants
	forAgent    bool // an agent runs here, or has
}

func newWatcher(o Options) *Watcher {
	return &Watcher{
		Options: o, stop: func() {},
		indexes: map[string]index{}, failed: map[string]bool{}, named: map[string]bool{},
		unreadSince: map[string]time.Time{},
	}
}

// Start makes the private copies. No command may run before Begin has returned.
func Start(p plan.Plan, o Options) (*Watcher, error) {
	w := newWatcher(o)
	w.journal = newJournal(p)
	for _, step := range []func() error{w.copyConfigs, w.copyHooks} {
		if err := step(); err != nil {
			w.removePoints()
			return nil, fmt.Errorf("protect the repository: %w", err)
		}
	}
	return w, nil
}

// Begin takes the first look, and watches until Close. An idle sandbox waits for Busy.
func (w *Watcher) Begin(idle bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.adopt(nil); err != nil {
		return fmt.Errorf("protect the repository: %w", err)
	}
	w.idle = idle
	if len(w.Lent.Roots) > 0 {
		w.startWatching()
	}
	return nil
}

func (w *Watcher) startWatching() {
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	w.watching.Go(func() { w.watch(ctx) })
}

// adopt takes all that is there now for the user's.
func (w *Watcher) adopt(more []string) error {
	w.Began = time.Now().UnixNano()
	w.Git.Watched = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Git.Watched, more))))
	s := w.scan(nil, true)
	w.Controls, w.Worktrees, w.Gitlinks, w.Flagged = s.found, s.worktrees, s.gitlinks, s.flagged
	w.Stamps = w.stamps()
	clear(w.named)
	return w.record()
}

func (w *Watcher) watch(ctx context.Context) {
	var changed <-chan struct{}
	for wait := firstLook; ; {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(wait):
		}
		start := time.Now()
		changed, wait = w.look()
		select { // a busy repository gets at most a fifth of a CPU, unless that would be slower than the timer
		case <-ctx.Done():
			return
		case <-time.After(min(4*time.Since(start), interval)):
		}
	}
}

// look is one look at a running sandbox. It returns what to wait for before the next.
func (w *Watcher) look() (changed <-chan struct{}, timeout time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.events == nil {
		w.events = openEvents()
	}
	if w.followRoots(); !w.idle {
		w.keepUp(w.check(nil, false).worktrees)
	}
	if w.events.complete() {
		return w.events.changed, backstop
	}
	return w.events.changed, interval
}

// keepUp shows the sandbox what the host has added since the start.
func (w *Watcher) keepUp(worktrees []string) {
	w.shieldWorktrees(worktrees)
	for _, r := range w.Git.Repositories {
		w.refreshConfig(r)
	}
}

// Busy ends an idle time, and takes what changed in it for the user's. It must return before a command starts.
func (w *Watcher) Busy() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followRoots()
	w.idle = false
	before := w.Controls
	_ = w.adopt(w.Repositories()) // an older journal only makes Recover stricter
	for path, now := range w.Controls {
		if !now.equal(before[path]) {
			w.refreshHook(path, now)
		}
	}
	w.keepUp(w.Worktrees)
}

// Idle deals with what the commands left, all of whose processes have ended. It reports whether
// that worked, and so whether what changes until Busy is the user's.
func (w *Watcher) Idle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = w.settle() == nil
	w.Installing = false
	_ = w.withdrawInstalled() // the next command's Admit says why not
	return w.idle
}

// Close takes the last look. Call it when the sandbox's last process is gone. If it returns
// ErrControlStays, the journal and the scratch directory must stay for Recover.
func (w *Watcher) Close() error {
	w.stop()
	w.watching.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.events != nil {
		go w.events.close() // which takes the kernel some milliseconds
		w.events = nil
	}
	defer w.removePoints()
	return w.finish()
}

// Left is what a sandbox that crashed, or could not finish, has left for Recover.
type Left struct {
	Journal    []byte
	Quarantine string
	// Before is set if the journal does not list all that the user had. What last changed before
	// that time, in Unix nanoseconds, is then the user's.
	Before int64
}

// Recover does Close's work for a sandbox that was busy when it ended.
func Recover(left Left, o Options) error {
	w := newWatcher(o)
	if err := gob.NewDecoder(bytes.NewReader(left.Journal)).Decode(&w.journal); err != nil {
		return fmt.Errorf("read git's part of the journal: %w", err)
	}
	w.before, w.Git.Quarantine = left.Before, left.Quarantine
	return w.finish()
}

func (w *Watcher) finish() error {
	if w.idle {
		return nil
	}
	err := w.settle()
	if err != nil {
		_ = w.record() // so that what was reported is not reported again
	}
	w.idle = err == nil
	return err
}

// settle deals with all that the sandbox's commands left. None may be running.
func (w *Watcher) settle() error {
	clear(w.failed)
	w.forgetProvisional()
	w.followRoots()
	s := w.check(w.Repositories(), true)
	for w.followRoots() { // a look at a root that has just left finds nothing
		s = w.check(w.Repositories(), true)
	}
	w.holdCopies()
	w.unlockWorktrees(s.worktrees)
	w.report(s)
	if len(w.failed) > 0 {
		err := fmt.Errorf("%w: %s", ErrControlStays, text.Some(slices.Sorted(maps.Keys(w.failed))))
		return hint.With(err, "remove it before you run git there")
	}
	return nil
}

func (w *Watcher) held() quarantine.Dir { return quarantine.Dir(w.Git.Quarantine) }

// short leaves a path whole where the command has no real project, as in a run or an install.
func (w *Watcher) short(path string) string {
	if w.Project == "" {
		return path
	}
	return strings.TrimPrefix(path, w.Project+"/")
}

func (w *Watcher) warn(text, next string) {
	w.Notify(hint.Notice{Text: text, Hint: next, Warning: true})
}
