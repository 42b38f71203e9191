package launch

import (
	"errors"
	"fmt"
	"os"

	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/sandbox"
)

// Shim is Exec for a command that was typed without asb. Where no project can be, it runs with none.
func (l *Launch) Shim(argv []string) (int, error) {
	err := l.Locate()
	if errors.Is(err, host.ErrNotAProject) {
		l.User.Notice(hint.Notice{
			Text: fmt.Sprintf("%s, so %s runs with none, in an empty directory that is gone at exit", err, argv[0]),
			Hint: "change to a project's directory, or run it without asb: ASB_OFF=1 " + argv[0],
		})
		err = os.Setenv(host.NoProjectVariable, "1")
	}
	if err != nil {
		return 0, err
	}
	return l.Exec(argv)
}

// refuseProject keeps --no-project from being ignored for a sandbox that is running with one.
func refuseProject(remote sandbox.Remote) error {
	if os.Getenv(host.NoProjectVariable) == "" {
		return nil
	}
	status, err := remote.Status()
	if err == nil && status.Project != host.NoProject {
		return hint.With(
			fmt.Errorf("sandbox %s is running in %s, and --no-project would change it", remote.Name, status.Project),
			"choose another --name",
		)
	}
	return nil
}
