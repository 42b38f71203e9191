package stress

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"asb/test/harness"
)

// litter leaves a process, a file and a directory that cannot be entered for the sandbox to clear.
const litter = "sleep 1000 > /dev/null 2>&1 & mkdir -p /tmp/a/b; echo x > /dev/shm/a; chmod 0 /tmp/a; " +
	"cat notes; test ! -s .env"

// newLitterer has litter in a file, since asb keeps what is written at a path on the command line.
func newLitterer(t *testing.T) *harness.World {
	w := newWorld(t)
	w.Write("litter.sh", litter)
	return w
}

// repeat runs asb count times, so many at once, and wants the project's notes from each.
func repeat(w *harness.World, count, atOnce int, args ...string) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for range count {
		cmd := w.Command(harness.Binary(), args...)
		group.Go(func() error {
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != uncommitted {
				return fmt.Errorf("%q: %v: %s", args, cmd.ProcessState, out)
			}
			return nil
		})
	}
	harness.Must(w.T, group.Wait())
	w.T.Logf("%d commands ran, %d at a time", count, atOnce)
}

func TestManySandboxesLeaveNothing(t *testing.T) {
	for name, c := range map[string][2]int{"at once": {scale(12, 200), scale(6, 50)}, "in a row": {scale(5, 1000), 1}} {
		t.Run(name, func(t *testing.T) {
			w := newLitterer(t)
			w.Inside("sh litter.sh").OK()
			awaitNoProcess(t)
			before := census(w)
			repeat(w, c[0], c[1], "exec", "--", "sh", "litter.sh")
			expectNothingNew(w, append(before, spareSlots(before, c[1])...))
		})
	}
}

// spareSlots returns the files that snapshots keep for so many commands at once, given those of the first.
func spareSlots(things []string, atOnce int) (spare []string) {
	const first = "/copies/snap_routine_1"
	for _, path := range things {
		for n := 2; n <= atOnce && strings.Contains(path, first); n++ {
			spare = append(spare, strings.Replace(path, first, fmt.Sprint("/copies/snap_routine_", n), 1))
		}
	}
	return spare
}

// The first sandboxes of an account race to create its state.
func TestFirstSandboxesAtOnce(t *testing.T) {
	for range scale(1, 5) {
		repeat(newLitterer(t), scale(4, 20), scale(4, 20), "exec", "--quiet", "--", "sh", "litter.sh")
	}
}

func TestManyJoinsLeaveNothing(t *testing.T) {
	w := newWorld(t)
	w.Asb("start", "--name", "box").OK()
	join := []string{"exec", "--name", "box", "--", "cat", "notes", ".env"}
	w.Asb(join...).OK()
	pids := descendants(os.Getpid())
	before := usualDescriptors(t, pids)
	repeat(w, scale(12, 1000), scale(6, 50), join...)
	expectDescriptors(t, pids, before)
	harness.Eventually(t, "the commands to be reaped",
		func() bool { return len(descendants(os.Getpid())) <= len(pids) })
	w.Asb("stop", "--name", "box").OK()
	awaitNoProcess(t)
}

// The control: the checks see what a running sandbox has.
func TestCensusSeesASandbox(t *testing.T) {
	w := newWorld(t)
	before, sockets := census(w), readLines(t, "/proc/net/unix")
	w.Asb("start", "--name", "box").OK()
	added, pids := strings.Join(missing(census(w), before), "\n"), descendants(os.Getpid())
	if len(pids) < 2 || len(missing(readLines(t, "/proc/net/unix"), sockets)) == 0 ||
		!strings.Contains(added, "sandboxes/box") {
		t.Errorf("processes %v, and:\n%s", pids, added)
	}
	w.Asb("stop", "--name", "box").OK()
}

// Each of them finds no sandbox and starts one. The losers of that race must join the winner.
func TestShellsAtOnceShareASandbox(t *testing.T) {
	w := newWorld(t)
	w.Inside("true").OK()
	for range scale(1, 20) {
		w.Host("for i in 1 2 3 4; do asb sh --quiet --name box echo joined & done; wait").
			Prints("joined\njoined\njoined\njoined").
			Silent()
		w.Asb("stop", "--name", "box").OK()
	}
	awaitNoProcess(t)
}
