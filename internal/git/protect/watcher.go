// Package protect keeps a sandbox from making the host's git run something. Git inside gets private
// copies of its config and hooks, whose changes are held for the user to accept. Any other control
// file that appears or changes is moved out of the repository. That is detection, not prevention:
// such a file is in place until the next look.
package protect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/quarantine"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/text"
)

const (
	firstLook = 100 * time.Millisecond // a command that ends sooner does not wait for inotify to close
	interval  = 250 * time.Millisecond // between looks, where there are no events
	backstop  = 2 * time.Second        // where there are: a write through a mapping or a hard link makes none
)

// ErrControlStays means that the host's git may still obey something that a sandbox wrote.
var ErrControlStays = errors.New("a git control file that appeared in a sandbox is still in place")

// A Watcher looks after the repositories of one sandbox.
type Watcher struct {
	scratch  string
	notify   func(hint.Notice)
	ready    func() error
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu sync.Mutex
	journal
	sessions int
	idle     bool // the sandbox has no process but asb's own
	events   *events
	indexes  map[string]index
	points   []mountPoint
	failed   map[string]bool // paths that could not be moved, and have been reported
	named    map[string]bool // paths whose change has been reported
	moves    int
}

func newWatcher(scratch string, notify func(hint.Notice)) *Watcher {
	return &Watcher{
		scratch: scratch,
		notify:  notify,
		indexes: map[string]index{},
		failed:  map[string]bool{},
		named:   map[string]bool{},
	}
}

// Start makes the private copies, and watches until Close. It takes the first look in the background,
// and no command may run before Ready has returned. It calls notify from a goroutine.
func Start(p plan.Plan, scratch string, notify func(hint.Notice)) (*Watcher, error) {
	w := newWatcher(scratch, notify)
	w.journal = newJournal(p)
	for _, step := range []func() error{w.copyConfigs, w.copyHooks} {
		if err := step(); err != nil {
			w.removePoints()
			return nil, fmt.Errorf("protect the repository: %w", err)
		}
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	w.ready = sync.OnceValue(func() error { return w.begin(len(p.Command) == 0) })
	w.watching.Go(func() {
		if w.ready() == nil && len(p.Lent.Roots) > 0 {
			w.watch(ctx)
		}
	})
	return w, nil
}

func (w *Watcher) begin(idle bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.adopt(nil); err != nil {
		return fmt.Errorf("protect the repository: %w", err)
	}
	w.idle = idle && w.markIdle()
	return nil
}

// Ready waits for the first look.
func (w *Watcher) Ready() error { return w.ready() }

// adopt takes all that is there now for the user's.
func (w *Watcher) adopt(more []string) error {
	w.Git.Watched = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Git.Watched, more))))
	s := w.scan(nil, true)
	w.Controls, w.Worktrees, w.Gitlinks, w.Flagged = s.found, s.worktrees, s.gitlinks, s.flagged
	w.Stamps = w.stamps()
	clear(w.named)
	return w.write(journalPath(w.scratch))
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
	if !w.idle {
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

// Busy must return before each session is handed to the supervisor.
func (w *Watcher) Busy() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions++
	if !w.idle {
		return
	}
	_ = os.Remove(idlePath(w.scratch))
	w.idle = false
	before := w.Controls
	_ = w.adopt(w.newRepositories()) // an older journal only makes Recover stricter
	for path, now := range w.Controls {
		if !now.equal(before[path]) {
			w.refreshHook(path, now)
		}
	}
	w.keepUp(w.Worktrees)
}

// Idle is the supervisor's word that its sessions, so many in all, have ended with all their
// processes. What changes from then until Busy is the user's.
func (w *Watcher) Idle(sessions int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if sessions == w.sessions && !w.idle {
		w.idle = w.settle() == nil && w.markIdle()
	}
}

// markIdle tells Recover. The mark is a file because removing one works on a full disk.
func (w *Watcher) markIdle() bool { return os.WriteFile(idlePath(w.scratch), nil, 0o600) == nil }

// Close takes the last look. Call it when the sandbox's last process is gone. If it returns
// ErrControlStays, the scratch directory must stay for Recover.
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

// Recover does Close's work for a sandbox that crashed or could not finish, given its scratch directory.
func Recover(scratch string, notify func(hint.Notice)) error {
	w := newWatcher(scratch, notify)
	found, err := w.read(journalPath(scratch))
	if !found && err == nil {
		found, err = w.read(releasedJournalPath(scratch))
	}
	if !found {
		return err
	}
	w.idle = fspath.Exists(idlePath(scratch))
	return w.finish()
}

// Pending reports whether a scratch directory has work left for Recover.
func Pending(scratch string) bool { return fspath.Exists(journalPath(scratch)) }

func (w *Watcher) finish() error {
	if !w.idle {
		if err := w.settle(); err != nil {
			_ = w.write(journalPath(w.scratch)) // so that what was reported is not reported again
			return err
		}
	}
	w.idle = true
	return errors.Join(os.RemoveAll(releasedJournalPath(w.scratch)), os.RemoveAll(journalPath(w.scratch)))
}

// settle deals with all that the sandbox's commands left. None may be running.
func (w *Watcher) settle() error {
	clear(w.failed)
	w.forgetProvisional()
	s := w.check(w.newRepositories(), true)
	for _, r := range w.Git.Repositories {
		w.writeBack(r)
	}
	w.holdHooks()
	w.unlockWorktrees(s.worktrees)
	w.report(s)
	if len(w.failed) > 0 {
		err := fmt.Errorf("%w: %s", ErrControlStays, text.Some(slices.Sorted(maps.Keys(w.failed))))
		return hint.With(err, "remove it before you run git there")
	}
	return nil
}

// newRepositories returns the directories in the project that may have become repositories.
func (w *Watcher) newRepositories() []string {
	if w.Project == "" {
		return nil
	}
	return host.FindRepositories(store.Dir(w.Lent.State), w.Project)
}

func (w *Watcher) held() quarantine.Dir { return quarantine.Dir(w.Git.Quarantine) }

func (w *Watcher) short(path string) string { return strings.TrimPrefix(path, w.Project+"/") }

func (w *Watcher) warn(text, next string) {
	w.notify(hint.Notice{Text: text, Hint: next, Warning: true})
}

func idlePath(scratch string) string { return filepath.Join(scratch, "idle") }
