package protect

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// Admit readies the private copies for a command that is about to start. It guarantees that an agent
// finds in them no hook and no program that an earlier install set up, and that still waits for the user.
func (w *Watcher) Admit(use plan.Use) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if use.Agent && w.Installing && !use.Installs { // the sandbox has not been idle since
		w.holdCopies()
	}
	w.forAgent = w.forAgent || use.Agent
	if err := w.withdrawInstalled(); err != nil {
		return err
	}
	if !use.Installs || w.Installing {
		return nil
	}
	w.Installing = true
	return w.record()
}

// holdCopies holds what has changed in the private copies.
func (w *Watcher) holdCopies() {
	for _, r := range w.Git.Repositories {
		w.writeBack(r)
	}
	w.holdHooks()
}

// withdrawInstalled gives an agent's sandbox the host's hooks and settings in place of an install's.
func (w *Watcher) withdrawInstalled() error {
	if !w.forAgent {
		return nil
	}
	hooks, hooksErr := w.withdrawHooks()
	keys, keysErr := w.withdrawSettings()
	if err := errors.Join(hooksErr, keysErr); err != nil {
		return fmt.Errorf("take an install's git hooks out of the agent's sandbox: %w", err)
	}
	if names := append(keys, hooks...); len(names) > 0 {
		const what = "an install set up git hooks, which do not run for an agent until you accept them: "
		w.Notify(hint.Notice{Text: what + text.Some(names), Hint: acceptHint})
	}
	return nil
}

func (w *Watcher) withdrawHooks() (names []string, err error) {
	for _, slot := range w.held().List(installShelf().hook) {
		for _, h := range w.Git.Hooks {
			name, within := strings.CutPrefix(slot.Origin, h.Path+"/")
			private := filepath.Join(h.Private, name)
			installed := peekFile(slot.Path)
			if !within || !installed.equal(peekFile(private)) {
				continue
			}
			switch onHost := peekFile(slot.Origin); {
			case onHost.equal(installed):
				continue
			case onHost.whole():
				err = errors.Join(err, w.copyHook(private, onHost))
			default:
				delete(w.Copied, private)
				err = errors.Join(err, nofollow.Remove(private))
			}
			names = append(names, w.short(slot.Origin))
		}
	}
	return names, err
}

// peekFile returns a hook, or the zero entry if there is none.
func peekFile(path string) entry {
	st, err := nofollow.Lstat(path)
	if err != nil {
		return entry{}
	}
	e, _ := readEntry(path, st, git.MaxConfig)
	return e
}

func (w *Watcher) withdrawSettings() (keys []string, err error) {
	for _, r := range w.Git.Repositories {
		path, private := filepath.Join(r.CommonDir, "config"), filepath.Join(r.Private, "config")
		held := installShelf().settings(w.held(), path).where(func(e git.Entry) bool { return !e.Inert() })
		if held.empty() {
			continue
		}
		held = held.against(git.ReadConfig(path))
		undo := change{added: held.removed, removed: held.added}.against(git.ReadConfig(private))
		if undo = undo.where(func(e git.Entry) bool { return e.Section != "branch" }); undo.empty() {
			continue
		}
		base, baseErr := undo.apply(r.Files["config"])
		if baseErr == nil {
			r.Files["config"] = base
		}
		err = errors.Join(err, baseErr, updateConfig(private, undo, lockPatience))
		keys = append(keys, safeKeys(undo.removed)...)
	}
	return keys, err
}
