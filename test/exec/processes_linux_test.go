package exec

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"asb/test/harness"
)

// family returns a process and all its descendants.
func family(w *harness.World, pid int) []int {
	pids := []int{pid}
	for _, word := range strings.Fields(w.Host(fmt.Sprint("pgrep -P ", pid)).Stdout) {
		var child int
		_, _ = fmt.Sscan(word, &child)
		pids = append(pids, family(w, child)...)
	}
	return pids
}

func awaitDeath(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		harness.Eventually(t, fmt.Sprint("the end of process ", pid), func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ") // an orphan, for the host's init to reap
		})
	}
}

func startFamily(w *harness.World) (*harness.Process, []int) {
	p := w.Start(
		w.Command(harness.Binary(), "exec", "sh", "-c",
			"setsid sleep 600 & touch ready; until test -e go; do sleep 0.2; done"),
	)
	w.Await("ready")
	pids := family(w, p.Process.Pid)
	if len(pids) < 5 {
		w.T.Fatalf("want asb, the keeper, the supervisor, sh and sleep; got %v", pids)
	}
	return p, pids
}

func TestBackgroundChildEndsWithTheCommand(t *testing.T) {
	w := world(t)
	p, pids := startFamily(w)
	w.Write("go", "")
	p.Wait().OK()
	awaitDeath(t, pids)
}

func TestKillingAnyOfAsbsProcessesEndsThemAll(t *testing.T) {
	for i, name := range []string{"asb", "keeper", "supervisor"} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			p, pids := startFamily(w)
			harness.Must(t, syscall.Kill(pids[i], syscall.SIGKILL))
			if p.Wait().Status == 0 {
				t.Error("asb reported success")
			}
			awaitDeath(t, pids)
			w.Asb("true").OK().Silent()
			w.Host("ls -A ~/.local/state/asb/sandboxes ~/.local/state/asb/stage . | grep -v : | xargs").Prints("ready")
		})
	}
}

func TestOrphansAreReaped(t *testing.T) {
	w := world(t)
	w.Inside(`(true & echo $! >pid); while test -e /proc/$(cat pid); do sleep 0.02; done`).OK()
}

func TestNoHelperPrograms(t *testing.T) {
	harness.Need(t, "strace")
	w := world(t)
	w.Host("git init -q . && strace -f -qq -e trace=execve,execveat -o ~/trace asb exec /bin/true").OK()
	own := regexp.MustCompile(`execve\("(/proc/self/(exe|fd/\d+)|/run/asb/asb|` + harness.Binary() + `|/bin/true)"`)
	var started int
	for line := range strings.Lines(w.Read("~/trace")) {
		if !strings.Contains(line, "execve") || strings.Contains(line, "resumed>") {
			continue
		}
		// The supervisor is untraceable, so strace cannot read the path that it starts.
		if started++; !own.MatchString(line) && (started != 5 || !strings.Contains(line, "execve(0x")) {
			t.Errorf("another program: %s", line)
		}
	}
	if started != 5 {
		t.Errorf("want four starts of asb and the command, got:\n%s", w.Read("~/trace"))
	}
}

func TestWithoutUserNamespacesNothingRuns(t *testing.T) {
	w := world(t)
	w.Host(`unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; asb touch ran'`).
		Exits(125).
		Has("user namespace", "asb: hint:")
	if w.Exists("ran") {
		t.Error("the command ran")
	}
	w.Host(`unshare -Ur asb touch ran`).OK()
}

func TestAffinityIsTheCallers(t *testing.T) {
	w := world(t)
	w.Host("taskset -c 0 asb exec nproc").OK().Prints("1")
}

func TestNoZombieInAContainerWithoutInit(t *testing.T) {
	w := world(t)
	w.Host(`unshare -Urpf --mount-proc sh -c 'asb true && exec ps -e -o comm='`).OK().Prints("ps")
}
