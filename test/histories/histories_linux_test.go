package histories

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestHistories(t *testing.T) {
	t.Setenv("TMPDIR", "/dev/shm") // on a disk, most of the time would go to waiting for it
	runAll(t, count("HISTORIES", 200), func(h *history) driver {
		h.Write("~/.gitconfig", gitConfig+withoutCaches)
		return &inProcess{history: h}
	})
}

func TestHistoriesWithTheBinary(t *testing.T) {
	runAll(t, count("BINARY_HISTORIES", 4), func(h *history) driver { return &binary{history: h} })
}

func count(variable string, usual uint64) uint64 {
	n, err := strconv.ParseUint(os.Getenv(variable), 10, 32)
	if err != nil {
		return usual
	}
	return n
}

func runAll(t *testing.T, n uint64, newDriver func(*history) driver) {
	harness.Need(t, "git")
	template, happened := newTemplate(t), map[string]int{}
	for i := range n {
		seed := count("FIRST_SEED", 0) + i
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			h := newHistory(t, template, seed, happened)
			h.asb = newDriver(h)
			h.run()
		})
	}
	t.Logf("%d histories: %v", n, happened)
	// Histories in which nothing is ever at risk would pass whatever undo does.
	for _, event := range []string{"undone", "applied", "cut short", "conflict", "file fetched", "commit fetched"} {
		if len(happened) > 0 && happened["histories"] >= 200 && happened[event] == 0 {
			t.Errorf("no history had the event %q", event)
		}
	}
}

// A history is one account, and what its user is owed.
type history struct {
	*harness.World
	*rand.Rand
	asb      driver
	other    string // a worktree outside the project
	steps    []string
	happened map[string]int

	written int             // how many contents have been made, each of which differs from the others
	owed    map[string]bool // the contents that the user wrote, and has not replaced
	commits map[string]bool // the user's
	wipes   map[string]bool // the snapshots that, applied again, would break the repository as their command did
	gitSeen string          // the state of git's files when fsck last ran
}

const gitConfig = `[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
templateDir =
[gc]
auto = 0
[maintenance]
auto = false
[core]
fsync = none
[pack]
threads = 1
`

// git fsck starts a program for each of these caches, which would triple its time.
const withoutCaches = "[core]\ncommitGraph = false\nmultiPackIndex = false\n[gc]\nwriteCommitGraph = false\n"

func newTemplate(t *testing.T) string {
	w := harness.New(t)
	w.Write("~/.gitconfig", gitConfig)
	w.Host(`set -e; mkdir d; echo a > a; echo b > d/b; printf '*.db*\n/d/data\n' > .gitignore
		git init -q; git add -A; git commit -qm first; git worktree add -q ../other -b theirs`).OK()
	return w.Home
}

func newHistory(t *testing.T, template string, seed uint64, happened map[string]int) *history {
	h := &history{
		World: harness.New(t), Rand: rand.New(rand.NewPCG(seed, 25)), happened: happened,
		owed: map[string]bool{}, commits: map[string]bool{}, wipes: map[string]bool{},
	}
	h.other, h.Env = h.Path("~/other"), append(h.Env, "GIT_CONFIG_NOSYSTEM=1")
	harness.Must(t, os.CopyFS(h.Home, os.DirFS(template)))
	h.repair()
	happened["histories"]++
	return h
}

// repair does what git worktree repair would after a move.
func (h *history) repair() {
	h.Write(h.other+"/.git", "gitdir: "+h.Project+"/.git/worktrees/other\n")
	h.Write(".git/worktrees/other/gitdir", h.other+"/.git\n")
}

func (h *history) run() {
	h.userStep(h.userEdit() + "; " + h.userEdit())
	for range 3 + h.IntN(4) {
		h.step()
		h.check()
	}
	h.asb.finish()
	h.fetchWhatIsMissing()
}

func (h *history) log(format string, args ...any) {
	h.steps = append(h.steps, fmt.Sprintf(format, args...))
}

func (h *history) fail(format string, args ...any) {
	h.T.Helper()
	h.T.Fatalf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(h.steps, "\n  "))
}

// sh runs a script whose commands may fail, as those of a random history often do.
func (h *history) sh(dir, script string) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = dir, h.Env
	_ = cmd.Run()
}

func (h *history) git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = h.Project, h.Env
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func pick[T any](h *history, choices ...T) T { return choices[h.IntN(len(choices))] }

func (h *history) oneIn(n int) bool { return h.IntN(n) == 0 }

func orLast(id string) string { return cmp.Or(id, "(no name)") }
