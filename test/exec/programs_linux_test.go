package exec

import (
	"cmp"
	"os"
	"testing"

	"asb/test/harness"
)

// forkAndExec makes a signal arrive during an execve, whose failure dash does not retry.
const forkAndExec = `i=0; while [ $i -lt $0 ]; do sh -c "true & true & exec /bin/true" || echo failed; i=$((i+1)); ` +
	`done; echo done`

// ROUNDS=10000 is the long form.
func TestRunInterruptsNoExec(t *testing.T) {
	t.Parallel()
	harness.New(t).Asb("run", "sh", "-c", forkAndExec, cmp.Or(os.Getenv("ROUNDS"), "300")).OK().Prints("done")
}

func TestRunListsProgramsBySamplingOrByTrace(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Asb("run", "sh", "-c", "sleep 2; :").OK()
	w.Asb("show", "--json").Has(`"commandsSampled": true`)
	w.Asb("show").Has("sampled", "\n  sleep 2")
	w.Asb("run", "--trace", "sh", "-c", "/bin/true $((6 * 7)); :").OK()
	w.Asb("show", "--json").Has(`"commandsSampled": false`)
	w.Asb("show").Has("/bin/true 42").Lacks("sampled")
	w.Inside("/bin/true $((6 * 8))", "--trace").OK()
	w.Inside("/bin/true $((6 * 9))").OK()
	w.Asb("logs").Has("/bin/true 48").Lacks("/bin/true 54")
}

func TestStashIsNotDestructive(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Write("~/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	w.Write("reset", "git reset -q --hard; :\n")
	w.Host("git init -q; echo a >a; git add .; git commit -qm a").OK()
	w.Asb("run", "--trace", "sh", "-c", "echo b | tee a >b; git stash -qu; git stash pop -q").OK().Lacks("destructive")
	w.Asb("run", "--trace", "sh", "reset").OK().Has("destructive")
}

func TestRunStartsUnderAnotherSeccompListener(t *testing.T) {
	t.Parallel()
	harness.Need(t, "cc")
	w := harness.New(t)
	w.Write("~/listener.c", `#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog program = {1, &allow};
	int status;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
		SECCOMP_FILTER_FLAG_NEW_LISTENER, &program) < 0)
		return 99;
	if (fork() == 0)
		return execvp(argv[1], argv + 1);
	wait(&status);
	return WEXITSTATUS(status);
}`)
	w.Host("cc -o ~/listener ~/listener.c && ~/listener asb run echo ran").OK().Prints("ran")
	w.Host("~/listener asb run --trace echo ran").
		Exits(125).
		Prints("").
		Has("another seccomp listener", "leave out --trace")
}
