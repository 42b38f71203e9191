package gitguard

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"asb/internal/gitfile"
	"asb/internal/host"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// isTracking accepts a branch's upstream. Its remote must be one that config has: git would take
// any other word for a URL or a path.
func isTracking(e gitfile.Entry, config gitfile.Config) bool {
	if e.Section != "branch" || !isRefName(e.Subsection) {
		return false
	}
	switch e.Name {
	case "remote", "pushremote":
		return e.Value == "." || len(config.All("remote."+e.Value+".url")) > 0
	case "merge":
		return strings.HasPrefix(e.Value, "refs/") && isRefName(e.Value)
	case "rebase":
		return slices.Contains([]string{"true", "false", "merges", "interactive"}, e.Value)
	}
	return false
}

func isRefName(name string) bool {
	return name != "" && len(name) <= 1024 && name[0] != '-' && !strings.Contains(name, "..") && !strings.Contains(name, "@{") &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(` ~^:?*[\`, r) })
}

// A change is what became of the private config.
type change struct{ added, removed gitfile.Config }

// split returns the part of c that goes to a real config, and the entries that do not. A branch
// goes whole or not at all, so that it never tracks a new name on an old remote.
func (c change) split(config gitfile.Config) (tracking change, rest gitfile.Config) {
	upstream := func(e gitfile.Entry) bool {
		return e.Section == "branch" && slices.Contains([]string{"remote", "pushremote", "merge", "rebase"}, e.Name)
	}
	refused := map[string]bool{}
	for _, e := range c.added.Where(upstream) {
		refused[e.Subsection] = refused[e.Subsection] || !isTracking(e, config)
	}
	goes := func(e gitfile.Entry) bool { return upstream(e) && !refused[e.Subsection] }
	tracking = change{c.added.Where(goes), c.removed.Where(goes)}
	return tracking, slices.Concat(c.added.Without(tracking.added), c.removed.Without(tracking.removed))
}

// apply leaves alone whatever else the host has changed meanwhile.
func (c change) apply(content string) (string, error) {
	keys := c.added.Keys()
	removed := map[gitfile.Entry]bool{}
	for _, e := range c.removed {
		removed[e] = true
	}
	return gitfile.Edit(content, func(e gitfile.Entry) bool {
		_, set := slices.BinarySearch(keys, e.Key())
		return set || removed[e]
	}, c.added)
}

func (g *Guard) writeBack(r plan.Repository) {
	private := filepath.Join(r.Private, "config")
	data, err := nofollow.ReadFile(private, gitfile.MaxConfig)
	if err == nil && string(data) == r.Files["config"] {
		return
	}
	var after, rest gitfile.Config
	if err == nil {
		after, err = gitfile.ParseConfig(string(data))
	}
	path := filepath.Join(r.CommonDir, "config")
	if err == nil {
		before, _ := gitfile.ParseConfig(r.Files["config"])
		rest, err = updateConfig(path, change{after.Without(before), before.Without(after)})
	}
	if err == nil && len(rest) == 0 {
		return
	}
	next, saved := "", filepath.Join(g.Record, "config-"+filepath.Base(r.Private))
	if len(data) > 0 && os.MkdirAll(g.Record, 0o700) == nil && os.WriteFile(saved, data, 0o600) == nil {
		next = "to see the sandbox's: diff " + text.Command([]string{path, saved})
	}
	if err != nil {
		g.warn(fmt.Sprintf("branch tracking did not go back to %s: %v", g.short(path), err), next)
		return
	}
	g.warn(fmt.Sprintf("git settings changed in the sandbox, and not in %s: %s", g.short(path), host.Some(safeKeys(rest))), next)
}

// updateConfig writes in place, under git's lock. A rename would lift the protection that other
// sandboxes have on the file.
func updateConfig(path string, c change) (rest gitfile.Config, err error) {
	if tracking, rest := c.split(readConfig(path)); len(tracking.added)+len(tracking.removed) == 0 {
		return rest, nil
	}
	lock, err := nofollow.Open(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lock.Close(), nofollow.Remove(path+".lock")) }()
	f, err := nofollow.Open(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	old, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	tracking, rest := c.split(readConfig(path))
	content, err := tracking.apply(string(old))
	if err != nil {
		return nil, err
	}
	return rest, overwrite(f, string(old), content)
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

func readConfig(path string) gitfile.Config {
	data, _ := nofollow.ReadFile(path, gitfile.MaxConfig)
	config, _ := gitfile.ParseConfig(string(data))
	return config
}
