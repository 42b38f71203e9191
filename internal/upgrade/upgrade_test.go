package upgrade

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"asb/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newState(t *testing.T) store.Dir {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return store.Dir(dir)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

// A counter is a step that notes each time that it runs.
type counter struct {
	runs    int
	running []string
	failure error
}

func (c *counter) upgrade(state store.Dir) error {
	return run(state, []step{{"things", func(_ store.Dir, running []string) error {
		c.runs, c.running = c.runs+1, running
		return c.failure
	}}})
}

func (c *counter) wantRuns(t *testing.T, state store.Dir, when string, want int) {
	t.Helper()
	check(t, errors.Join(c.upgrade(state), c.upgrade(state)))
	if c.runs != want {
		t.Fatalf("%s: the step has run %d times, want %d", when, c.runs, want)
	}
}

func TestStepsRunOnceUntilAnotherVersionHasBeenAtWork(t *testing.T) {
	state, c := newState(t), new(counter)
	var starts sync.WaitGroup
	for range 8 {
		starts.Go(func() { _ = c.upgrade(state) })
	}
	starts.Wait()
	c.wantRuns(t, state, "after eight starts at once", 1)
	write(t, olderTrace(state), "")
	c.wantRuns(t, state, "after a release with no marker", 2)
	for i, content := range []string{`{"version": 0}`, `{"version": 99}`, `{"schemaVersion": 9}`, `{"vers`} {
		write(t, state.Format(), content)
		c.wantRuns(t, state, "under the marker "+content, 3+i)
	}
}

func TestUnfinishedUpgradeIsStillDue(t *testing.T) {
	state, c := newState(t), new(counter)
	c.wantRuns(t, state, "at first", 1)
	write(t, olderTrace(state), "")
	c.failure = errors.New("the disk is full")
	if err := c.upgrade(state); !errors.Is(err, c.failure) {
		t.Fatalf("got %v", err)
	}
	c.failure = nil
	c.wantRuns(t, state, "after the failure", 3)
}

func TestStepsRunAgainWhenASandboxFromBeforeHasEnded(t *testing.T) {
	state, c := newState(t), new(counter)
	write(t, state.SandboxesLock(), "")
	write(t, filepath.Join(state.Sandbox("crashed"), "lock"), "")
	lock, err := store.Lock(filepath.Join(state.Sandbox("old"), "lock"))
	check(t, err)
	c.wantRuns(t, state, "while it runs", 1)
	if !slices.Equal(c.running, []string{"old"}) {
		t.Errorf("running: %q", c.running)
	}
	lock.Close()
	c.wantRuns(t, state, "after its end", 2)
}

func TestAgentsAreSeparatedOnceAndFollowNoLink(t *testing.T) {
	state := newState(t)
	homes, victim := state.Home("/project"), filepath.Join(string(state), "victim")
	for _, path := range []string{
		"home/.claude.json", "home/.aider.conf.yml", "agents/claude/.claude/history",
		"agents/opencode/.local-share-opencode/.asb/carried/auth.json.login",
	} {
		write(t, filepath.Join(homes, path), "")
	}
	write(t, victim+"/carried/kept", "")
	check(t, os.Symlink(victim, homes+"/agents/claude/.claude/.asb"))
	check(t, separateAgents(state, nil))
	write(t, homes+"/home/.claude.json.backup", "planted later")
	check(t, separateAgents(state, nil))
	for _, path := range []string{
		"agents/claude/.claude.json", "agents/claude/.claude/history", "home/.aider.conf.yml",
		"agents/opencode/.asb/carried/.local/share/opencode/auth.json.login", "home/.claude.json.backup",
		"../../victim/carried/kept",
	} {
		if !exists(filepath.Join(homes, path)) {
			t.Errorf("%s is missing", path)
		}
	}
}
