package histories

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"asb/internal/review/runs"
	"asb/test/harness"
)

// A driver does what asb's commands do.
type driver interface {
	// exec runs a script in place, calls meanwhile, and then ends the snapshot or is killed. It reports
	// whether the user was told of the changes.
	exec(script string, agent, killed bool, meanwhile func()) (told bool)
	// serve starts a command that changes nothing, and stop ends one if any runs.
	serve()
	stop()
	run(script string)
	// restore is undo or, with again, apply. An empty id names nothing. It reports whether all went well.
	restore(id string, req runs.Undo, cutShort bool) bool
	// otherVersions returns the kept files that restore names for what it cannot write.
	otherVersions(id string, req runs.Undo) []string
	follow()
	finish()
}

func (h *history) step() {
	switch n := h.IntN(100); {
	case n < 30:
		h.command()
	case n < 33:
		h.wipe()
	case n < 40:
		script := h.script(false)
		h.log("run: %s", script)
		h.asb.run(script)
	case n < 50:
		h.userStep(h.userScript())
	case n < 53:
		h.rename()
	case n < 56:
		h.log("a server starts or stops")
		pick(h, h.asb.serve, h.asb.serve, h.asb.stop)()
	default:
		h.restore()
	}
}

// write returns a command that gives a file a new content. Some are so long that a write of them can be cut short.
func (h *history) write(author, path string) string {
	h.written++
	return fmt.Sprintf("printf '%s %d%%%ds\\n' '' > %s", author, h.written, pick(h, 1, 9000), path)
}

func (h *history) path() string {
	return pick(h, "a", "a", "c", "d/b", "d/b", "d/c", "e/b", "x.db", "x.db-wal", "d/x.db", "d/data/n", "inner/a")
}

func (h *history) userEdit() string {
	if path := h.path(); path != "d/data/n" {
		return h.write("user", path)
	}
	return "mkdir d/data; " + h.write("user", "d/data/n")
}

// The user's commits are those with this subject.
const userCommit = "git add -u; git commit -q --allow-empty -m user"

func (h *history) userScript() string {
	h.written++
	commit := fmt.Sprint(userCommit, h.written)
	return pick(h,
		h.userEdit(), h.userEdit(), h.userEdit()+"; "+commit, h.userEdit()+"; "+commit,
		h.userEdit()+"; git add c d/c", "git status", "git stash -q", "git switch -qc "+pick(h, "one", "mine"),
		"cd ../other; "+h.write("user", "a")+"; "+commit,
		"cd ../other; "+commit+"; git switch -qc side"+fmt.Sprint(h.written),
		"cd inner && test -e .git && { "+h.write("user", "a")+"; "+commit+"; }",
		"git reflog expire --expire=now --all; git gc -q --prune=now", "git prune", "git pack-refs --all",
	)
}

// userStep notes what the user writes. What the user's own step removes is no longer owed.
func (h *history) userStep(script string) {
	h.log("user: %s", script)
	before := h.contents()
	h.sh(h.Project, script)
	after := h.contents()
	for content := range before {
		if !after[content] {
			delete(h.owed, content)
		}
	}
	for content := range after {
		if !before[content] && strings.HasPrefix(content, "user") {
			h.owed[content] = true
		}
	}
	if strings.Contains(script, userCommit) {
		h.noteCommits()
	}
}

func (h *history) script(inPlace bool) string {
	var parts []string
	for range 1 + h.IntN(3) {
		branch := pick(h, "one", "two", "mine")
		choices := []string{
			h.write("command", h.path()), h.write("command", h.path()), "rm -f " + h.path(), "rm -rf " + pick(h,
				"d", "e"),
			"test -e e || mv d e", "mkdir -p d e", "chmod " + pick(h, "555", "755") + " d", "git clean -qfdx",
			h.write("command", "a") + "; git commit -qam command", "git add c d", "git reset -q --hard",
			"git reset -q --hard HEAD~", "git switch -qc " + branch, "git branch -qD " + branch, "git stash -q",
			"git stash drop -q", "git commit -q --amend --allow-empty -m amended",
		}
		if inPlace {
			choices = append(choices, "git worktree add -q inner", "git init -q inner", `git prune
				git pack-refs --all`)
		}
		parts = append(parts, pick(h, choices...))
	}
	return strings.Join(parts, "; ")
}

func (h *history) command() {
	script, agent, killed := h.script(true), h.oneIn(2), h.oneIn(8)
	h.log("exec (agent %v, killed %v): %s", agent, killed, script)
	h.asb.exec(script, agent, killed, func() {
		if h.oneIn(4) {
			h.userStep(h.userScript())
		}
	})
}

// wipe has an ordinary command destroy the repository. That must be told, and a bare undo must mend it.
func (h *history) wipe() {
	script := pick(h, "rm -rf .git/objects", "rm -rf .git/objects .git/refs a c", "rm -rf .git/HEAD .git/index x.db")
	h.log("exec, then undo: %s", script)
	h.asb.finish() // a server's snapshot would have the wipe too
	before := h.contents()
	if !h.asb.exec(script, false, false, func() {}) {
		h.fail("nothing was said")
	}
	last, _, err := h.records().LastChange()
	harness.Must(h.T, err)
	h.wipes[last.RunID] = true
	if h.oneIn(3) {
		h.asb.restore("", runs.Undo{}, true)
	}
	if !h.asb.restore("", runs.Undo{}, false) {
		h.fail("the undo failed")
	}
	after := h.contents()
	for content := range before {
		if !after[content] && !strings.Contains(script, "x.db") {
			h.fail("%.20q is not back", content)
		}
	}
}

func (h *history) rename() {
	h.written++
	to := fmt.Sprint(h.Home, "/project", h.written)
	h.log("the project is renamed")
	harness.Must(h.T, os.Rename(h.Project, to))
	h.Project = to
	h.repair()
	h.asb.follow()
}

func (h *history) restore() {
	req := runs.Undo{SkipConflicts: h.oneIn(2)}
	req.Ignored = h.oneIn(3)
	list := slices.DeleteFunc(h.list(), func(r *runs.Run) bool { return !r.Ended() || h.wipes[r.RunID] })
	if len(list) == 0 {
		h.command()
		return
	}
	if h.oneIn(2) { // the project moves on first
		h.userStep(h.userScript())
	}
	run := pick(h, list...)
	id := run.RunID
	if req.Again = !run.Applied && !h.oneIn(4); !req.Again && h.oneIn(3) {
		id = ""
	}
	if h.oneIn(8) {
		req.Paths = []string{"."}
		if changed := slices.Concat(run.Changes.Modified, run.Changes.Deleted); len(changed) > 0 && id != "" {
			req.Paths = []string{string(pick(h, changed...))}
		}
	}
	cutShort := h.oneIn(3)
	h.log("restore %s %+v (cut short %v)", orLast(id), req, cutShort)
	objects, theirs := h.objects(), h.theirHead()
	if h.asb.restore(id, req, cutShort) {
		h.happened[map[bool]string{false: "undone", true: "applied"}[req.Again]]++
	}
	if lost := h.lacking(objects); lost != "" {
		h.fail("the object %s is gone", lost)
	}
	if now := h.theirHead(); now != theirs {
		h.fail("the other worktree went from %s to %s", theirs, now)
	}
}
