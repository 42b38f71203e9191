package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// fixtureParent is where the proofs keep their files. $TMPDIR is too long for a socket's path.
const fixtureParent = "/private/tmp"

const capsFix = ""

func essentials() []check { return []check{{name: "seatbelt", run: checkSeatbelt}} }

func extras() []Result { return nil }

func checkSeatbelt() Result {
	const statusNested = 71
	out, err := exec.Command("/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true").
		CombinedOutput()
	var exit *exec.ExitError
	switch {
	case errors.As(err, &exit) && exit.ExitCode() == statusNested:
		return Result{
			Status: Failed,
			Detail: "asb is inside another sandbox, and profiles do not nest",
			Fix:    "run asb outside it",
		}
	case err != nil:
		return Result{Status: Failed, Detail: fmt.Sprintf("sandbox-exec: %v %s", err, strings.TrimSpace(string(out)))}
	}
	return outcome(nil, "sandbox-exec applies a profile")
}

func tryClone(file, dir string) error {
	tmp, err := os.MkdirTemp(dir, "doctor")
	if err != nil {
		return err
	}
	return errors.Join(unix.Clonefile(file, filepath.Join(tmp, "clone"), unix.CLONE_NOFOLLOW), os.RemoveAll(tmp))
}

// filteredCall reads a sysctl that the profile does not list.
func filteredCall() bool {
	_, err := unix.SysctlRaw("kern.boottime")
	return err != nil
}

func runTrial(name string) ([]byte, error) { return nil, fmt.Errorf("there is no probe %q", name) }
