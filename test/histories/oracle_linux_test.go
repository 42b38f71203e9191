package histories

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/runs"
	"asb/internal/store"
	"asb/test/harness"
)

// records reads asb's state. No sandbox of the test's leaves anything for the protections to do.
func (h *history) records() runs.Project {
	return runs.Project{
		State: store.Dir(h.Path("~/.local/state/asb")), Path: h.Project,
		Hidden: func(runs.Hiding) (func(string) bool, error) { return hidesNothing, nil },
		Alone:  func() bool { return true },
		Notify: func(hint.Notice) {},
	}
}

func hidesNothing(string) bool { return false }

// list is asb runs --all.
func (h *history) list() []*runs.Run {
	list, broken := h.records().List(runs.Runs, runs.Snapshots)
	if len(broken) > 0 {
		h.fail("records are broken: %v", broken)
	}
	return list
}

// contents returns what the files of both work trees hold.
func (h *history) contents() map[string]bool {
	found := map[string]bool{}
	for _, root := range []string{h.Project, h.other} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == ".git" && entry.IsDir() {
				return filepath.SkipDir
			} else if err == nil && entry.Type().IsRegular() && entry.Name() != ".git" {
				found[h.Read(path)] = true
			}
			return nil
		})
	}
	return found
}

// gitState returns a hash of the metadata of git's files, and the names of those that hold objects.
func (h *history) gitState() (stamp string, objects []string) {
	sum := sha1.New()
	_ = filepath.WalkDir(h.Path(".git"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var st unix.Stat_t
			_ = unix.Lstat(path, &st)
			fmt.Fprintln(sum, path, nofollow.InfoOf(&st))
			if strings.Contains(path, "/.git/objects/") && !strings.Contains(path, "/objects/info/") {
				objects = append(objects, path)
			}
		}
		return nil
	})
	return string(sum.Sum(nil)), objects
}

func (h *history) objects() []string {
	_, objects := h.gitState()
	return objects
}

func (h *history) lacking(objects []string) string {
	if i := slices.IndexFunc(objects, func(path string) bool { return !h.Exists(path) }); i >= 0 {
		return objects[i]
	}
	return ""
}

// theirHead returns the commit that the other worktree has checked out, read as git stores it.
func (h *history) theirHead() string {
	ref := strings.TrimSpace(strings.TrimPrefix(h.Read(".git/worktrees/other/HEAD"), "ref: "))
	if loose, err := os.ReadFile(h.Path(".git/" + ref)); err == nil {
		return ref + " " + strings.TrimSpace(string(loose))
	}
	packed, _ := os.ReadFile(h.Path(".git/packed-refs"))
	for line := range strings.Lines(string(packed)) {
		if id, ok := strings.CutSuffix(line, " "+ref+"\n"); ok {
			return ref + " " + id
		}
	}
	return ref
}

func (h *history) noteCommits() {
	out, _ := h.git("log", "--all", "--format=%H", "--grep=^user")
	for id := range strings.FieldsSeq(out) {
		h.commits[id] = true
	}
}

// fsck is spared only if none of git's files has changed since it last passed.
func (h *history) fsck() {
	if now, _ := h.gitState(); now != h.gitSeen {
		if out, err := h.git("fsck", "--no-dangling"); err != nil {
			h.fail("git fsck: %v\n%s", err, out)
		}
		h.gitSeen = now
	}
}

func (h *history) check() {
	h.fsck()
	for _, content := range h.missing() {
		if len(h.waysBack(content)) == 0 {
			h.fail("%.20q is lost", content)
		}
	}
}

func (h *history) missing() []string {
	present := h.contents()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.owed)), func(content string) bool { return present[content] })
}

// A wayBack is asb undo or asb apply, with the name of a record and a path.
type wayBack struct {
	id, path string
	again    bool
}

func (h *history) waysBack(content string) (ways []wayBack) {
	holds := func(version review.Version) bool {
		kept, err := os.ReadFile(string(version))
		return err == nil && string(kept) == content
	}
	for _, run := range h.list() {
		if !run.Ended() {
			continue
		}
		set, err := run.Undoable()
		harness.Must(h.T, err)
		for _, c := range set.Changes {
			before, after := set.Versions(c)
			if holds(before) {
				ways = append(ways, wayBack{run.RunID, string(c.Path), false})
			} else if holds(after) && run.IsSnapshot() {
				ways = append(ways, wayBack{run.RunID, string(c.Path), true})
			}
		}
	}
	return ways
}

// fetchWhatIsMissing does as a user would: it asks for a path, and if what is there now is in the
// way, it copies the version that asb names.
func (h *history) fetchWhatIsMissing() {
	for _, content := range h.missing() {
		if !slices.ContainsFunc(h.waysBack(content), func(way wayBack) bool { return h.fetch(way, content) }) {
			h.fail("%.20q cannot be had back by %v", content, h.waysBack(content))
		}
		h.happened["file fetched"]++
	}
	h.fsck()
	if len(h.commits) == 0 {
		return
	}
	reachable, _ := h.git("rev-list", "--all")
	for _, commit := range slices.Sorted(maps.Keys(h.commits)) {
		if !strings.Contains(reachable, commit) {
			h.fetchCommit(commit)
			h.happened["commit fetched"]++
		}
	}
}

func (h *history) fetch(way wayBack, content string) bool {
	if h.contents()[content] {
		return true
	}
	h.log("fetch %+v", way)
	req := runs.Undo{Again: way.again, Choice: review.Choice{Paths: []string{way.path}, Ignored: true}}
	for _, kept := range h.asb.otherVersions(way.id, req) {
		if h.Read(kept) == content {
			return true
		}
	}
	h.asb.restore(way.id, req, false)
	return h.contents()[content]
}

// fetchCommit undoes and applies what snapshots did to git until one gives the commit back whole.
func (h *history) fetchCommit(commit string) {
	whole := func() bool {
		_, err := h.git("rev-list", "--objects", commit)
		return err == nil
	}
	for _, run := range slices.Backward(h.list()) {
		for _, again := range []bool{false, true} {
			if whole() {
				h.fsck()
				return
			}
			if run.IsSnapshot() && !h.wipes[run.RunID] {
				h.log("fetch %s from %s (again %v)", commit, run.RunID, again)
				req := runs.Undo{Again: again, SkipConflicts: true, Choice: review.Choice{Paths: []string{".git"}}}
				h.asb.restore(run.RunID, req, false)
			}
		}
	}
	if !whole() {
		h.fail("the commit %s cannot be had back", commit)
	}
}
