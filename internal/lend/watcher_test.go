package lend

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/store"
)

// A scene is a project and a writable share, with a Watcher and no sandbox: the test plays the command.
type scene struct {
	*testing.T
	top string
	*Watcher

	lock sync.Mutex
	plan plan.Plan
	said string
}

func newScene(t *testing.T, script string) *scene {
	t.Parallel()
	top, _ := filepath.EvalSymlinks(t.TempDir())
	s := &scene{T: t, top: top}
	s.sh("mkdir project share scratch; " + script)
	state, roots := store.Dir(top+"/state"), []string{top + "/project", top + "/share"}
	s.plan = plan.Plan{
		Command: []string{"true"}, Dir: roots[0], Project: plan.Project{Path: roots[0], Source: roots[0]},
		Lent: plan.Lent{State: string(state), Roots: roots},
		Git:  plan.Git{Quarantine: state.Project(roots[0]).Quarantine()},
	}
	seen := survey.New(survey.Question{State: state, Hiding: survey.Hiding{Project: roots[0]}, Path: roots[1] + "/bin"})
	t.Cleanup(seen.Close)
	for _, root := range roots {
		s.plan.Mounts = append(s.plan.Mounts, plan.Mount{Kind: plan.Bind, Source: root, Path: root, Writable: true})
		seen.Add(survey.Root{Path: root, Wants: survey.Writable})
	}
	s.plan.Git.Watched = seen.Find(survey.Repository)
	var err error
	s.Watcher, err = Start(s.plan, Options{Scratch: top + "/scratch", Survey: seen, Sandbox: s, Notify: s.hear})
	s.must(err)
	s.must(s.Ready())
	s.stop() // the test says when to look
	s.watching.Wait()
	return s
}

func (s *scene) Plan() plan.Plan { return s.plan }

func (s *scene) End(error) {}

func (s *scene) Seal() error { return nil }

func (s *scene) Guard(guards []plan.Guard) error {
	s.plan = s.plan.With(plan.Change{Guards: guards})
	return nil
}

func (s *scene) Change(plan.Change) error { return errors.ErrUnsupported }

func (s *scene) hear(n hint.Notice) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.said += strings.ReplaceAll(n.Text, s.top+"/", "") + "\n"
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// sh runs a script above the roots. Its function f makes files, and the directories above them.
func (s *scene) sh(script string) {
	s.Helper()
	cmd := exec.Command("sh", "-ec", `f() { for p; do mkdir -p "$(dirname "$p")"; echo "$p" >"$p"; done; }; `+script)
	cmd.Dir = s.top
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (s *scene) heard(want ...string) {
	s.Helper()
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, text := range want {
		if !strings.Contains(s.said, text) {
			s.Errorf("%q is not in:\n%s", text, s.said)
		}
	}
	if len(want) == 0 && s.said != "" {
		s.Errorf("want silence, got:\n%s", s.said)
	}
	s.said = ""
}

// crash ends the Watcher as a kill would, and then has the next asb finish.
func (s *scene) crash(meanwhile string) {
	s.Helper()
	journal, err := os.ReadFile(s.file.path)
	s.must(errors.Join(err, s.Close(), os.WriteFile(s.file.path, journal, 0o600)))
	s.sh(meanwhile)
	s.must(Recover(s.Scratch, s.hear))
	if Pending(s.Scratch) {
		s.Error("the journal is still there")
	}
}

const plant = `plant() { git init -q $1/deep/r; git -C $1/deep/r config core.fsmonitor evil; f $1/a/.envrc; }; `

func TestEveryWritableRootIsLookedAfter(t *testing.T) {
	s := newScene(t, "f store")
	s.sh(plant + "plant project; plant share; f share/bin/git share/bin/tool; chmod +x share/bin/*; ln store share")
	time.Sleep(10 * time.Millisecond) // a link that is made during the count waits for the next
	s.must(errors.Join(s.Join(), s.Close()))
	s.heard("a/.envrc, share/a/.envrc", "share/bin/git is new", "PATH: share/bin/tool", "own copy of 1 file")
	s.sh(`! grep -r evil project share; test ! -e share/bin/git; echo more >>share/store; test "$(cat store)" = store`)
}

func TestARenameChangesNothing(t *testing.T) {
	s := newScene(t, plant+"plant project")
	s.sh("mv project renamed; " + plant + "plant renamed/new; plant project")
	s.must(s.Close())
	s.heard("on the host: new/a/.envrc\n")
	s.sh("! grep -r evil renamed/new; grep -r evil renamed/deep; grep -r evil project")
	s.sh("grep -r evil " + s.State.Project(s.top+"/renamed").Quarantine())
}

func TestRecoverFinishesTheWork(t *testing.T) {
	s := newScene(t, "f project/.envrc project/old/.envrc")
	s.crash(plant + "plant share; rm -r project/old")
	s.heard("old/.envrc (deleted), share/a/.envrc\n")
	s.sh("! grep -r evil share")
}

func TestRecoverFindsARootThatWasRenamed(t *testing.T) {
	s := newScene(t, "true")
	if s.Roots[0].Identity == "" {
		t.Skip("the file system keeps no birth times")
	}
	s.crash(plant + "plant project; mv project renamed; plant project; mkdir -p far/away; mv share far/away")
	s.heard("on the host: a/.envrc\n", "share was moved or removed")
	s.sh("! grep -r evil renamed; grep -r evil project")
}

func TestWhatChangesWhileNoCommandRunsIsTheUsers(t *testing.T) {
	s := newScene(t, "true")
	s.Busy()
	s.Idle(1)
	s.sh(plant + "plant share")
	s.must(s.Join())
	s.Busy()
	s.crash("true")
	s.heard()
	s.sh("grep -r evil share")
}

func TestAJournalIsFoundWholeOrNotAtAll(t *testing.T) {
	s := newScene(t, "f 'project/caf\xe9/.envrc'")
	whole, err := os.ReadFile(s.file.path)
	s.must(errors.Join(err, s.Close()))
	for size := range len(whole) + 1 {
		s.must(os.WriteFile(s.file.path, whole[:size], 0o600))
		j, found, err := readJournal(s.file.path)
		if err != nil || found != (size == len(whole)) {
			t.Fatalf("with %d of %d bytes: found %v, %v", size, len(whole), found, err)
		}
		if found && j.Loan.Seen[s.top+"/project/caf\xe9/.envrc"].Sum == "" {
			t.Errorf("the journal has %v", j.Loan.Seen)
		}
	}
}

func TestAFileThatAppearsIsHiddenUnlessItHoldsNothingNew(t *testing.T) {
	s := newScene(t, "f project/.env.example project/a/template; git init -q project")
	hidden := func() (names []string) {
		for _, g := range s.plan.Guards {
			names = append(names, strings.TrimPrefix(g.Path, s.top+"/"))
		}
		return names
	}
	s.sh(`f share/x/.env project/.env.tracked project/.env.brief; cd project; git add .env.tracked; touch .env.empty
		cp .env.example .env; cp .env.example a/.env.local; cp a/template a/.env; cp ../share/x/.env .env.twin`)
	if s.patrol(); hidden() != nil {
		t.Errorf("hidden at the first sight: %v", hidden())
	}
	s.sh("rm project/.env.brief")
	s.patrol()
	s.heard("from now on: .env.twin, share/x/.env\n")
	s.sh("echo KEY=1 >>project/.env")
	s.must(errors.Join(s.Join(), s.Close()))
	if got := strings.Join(hidden(), " "); got != "project/.env.twin share/x/.env project/.env" {
		t.Errorf("hidden: %s", got)
	}
}

// Only the first write to a shared mapping moves a file's change time.
func TestAFileThatChangesWithoutItsStampAfterALookIsNamedAgain(t *testing.T) {
	s := newScene(t, "f project/.envrc")
	file, err := os.OpenFile(s.top+"/project/.envrc", os.O_RDWR, 0)
	s.must(err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	s.must(errors.Join(err, file.Close()))
	copy(mapped, "two")
	time.Sleep(30 * time.Millisecond) // until it has a stamp
	s.Look()
	s.heard(".envrc")
	s.Look()
	s.heard()
	copy(mapped, "six")
	s.must(errors.Join(unix.Munmap(mapped), s.Close()))
	s.heard(".envrc")
}
