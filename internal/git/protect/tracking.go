package protect

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"asb/internal/git"
	"asb/internal/nofollow"
)

// inertIn returns a test for the entries that run nothing in a repository with this config.
func inertIn(config git.Config) func(git.Entry) bool {
	keys := config.KeySet()
	return func(e git.Entry) bool { return e.Inert() || isTracking(e, keys) }
}

// isTracking accepts a branch's upstream. Its remote must be one that the config, whose keys are
// given, has: git would take any other word for a URL or a path.
func isTracking(e git.Entry, keys map[string]bool) bool {
	if e.Section != "branch" || !isRefName(e.Subsection) {
		return false
	}
	switch e.Name {
	case "remote", "pushremote":
		return e.Value == "." || (isRefName(e.Value) && keys["remote."+e.Value+".url"])
	case "merge":
		return strings.HasPrefix(e.Value, "refs/") && isRefName(e.Value)
	case "rebase":
		return slices.Contains([]string{"true", "false", "merges", "interactive"}, e.Value)
	}
	return false
}

func isRefName(name string) bool {
	forbidden := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(` ~^:?*[\`, r) }
	return name != "" && len(name) <= 1024 && name[0] != '-' &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{") && !strings.ContainsFunc(name, forbidden)
}

// A change is what became of the private config.
type change struct{ added, removed git.Config }

// split returns the part of c that goes to a real config, and the entries that do not. A branch
// goes whole or not at all, so that it never tracks a new name on an old remote.
func (c change) split(config git.Config) (tracking change, rest git.Config) {
	upstream := func(e git.Entry) bool {
		return e.Section == "branch" && slices.Contains([]string{"remote", "pushremote", "merge", "rebase"}, e.Name)
	}
	refused, keys := map[string]bool{}, config.KeySet()
	for _, e := range c.added.Where(upstream) {
		refused[e.Subsection] = refused[e.Subsection] || !isTracking(e, keys)
	}
	goes := func(e git.Entry) bool { return upstream(e) && !refused[e.Subsection] }
	tracking = change{c.added.Where(goes), c.removed.Where(goes)}
	return tracking, slices.Concat(c.added.Without(tracking.added), c.removed.Without(tracking.removed))
}

func between(before, after string) (change, error) {
	old, _ := git.ParseConfig(before)
	now, err := git.ParseConfig(after)
	return change{now.Without(old), old.Without(now)}, err
}

func (c change) empty() bool { return len(c.added)+len(c.removed) == 0 }

func (c change) where(keep func(git.Entry) bool) change {
	return change{c.added.Where(keep), c.removed.Where(keep)}
}

// apply leaves alone whatever else has changed meanwhile. An upstream takes the place of any other.
func (c change) apply(content string) (string, error) {
	set := c.added.Where(func(e git.Entry) bool { return e.Section == "branch" }).KeySet()
	gone := slices.Concat(c.removed, c.added).Has()
	return git.Edit(content, func(e git.Entry) bool { return set[e.Key()] || gone(e) }, c.added)
}

// track brings the tracking in c to a real config, and returns the rest.
func track(path string, c change) (rest git.Config, err error) {
	tracking, rest := c.split(git.ReadConfig(path))
	if tracking.empty() {
		return rest, nil
	}
	return rest, updateConfig(path, tracking, lockPatience)
}

// lockPatience is how long another program may hold a config's lock.
const lockPatience = 5 * time.Second

// updateConfig writes in place, under git's lock. A rename would lift the protection that other
// sandboxes have on the file.
func updateConfig(path string, c change, patience time.Duration) (err error) {
	take := func() (*os.File, error) { return nofollow.Open(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }
	lock, err := take()
	for deadline := time.Now().Add(patience); errors.Is(err, fs.ErrExist) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		lock, err = take()
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close(), nofollow.Remove(path+".lock")) }()
	old, err := nofollow.ReadFile(path, git.MaxConfig)
	if err != nil {
		return err
	}
	content, err := c.apply(string(old))
	if err != nil {
		return err
	}
	f, err := nofollow.Open(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(overwrite(f, string(old), content), f.Close())
}

// overwrite keeps the file valid at every step, and whole if the disk is full.
func overwrite(f *os.File, old, content string) error {
	size := max(len(old), len(content))
	if _, err := f.WriteAt([]byte(strings.Repeat("\n", size-len(old))), int64(len(old))); err != nil {
		return err
	}
	if _, err := f.WriteAt([]byte(content+strings.Repeat("\n", size-len(content))), 0); err != nil {
		return err
	}
	return f.Truncate(int64(len(content)))
}
