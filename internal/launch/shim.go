package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/config"

	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/exposure"
	"asb/internal/sandbox"
	"asb/internal/text"
	"asb/internal/tool"
)

// Shim is Exec for a command that was typed without asb. Where no project can be, it runs with none.
func (l *Launch) Shim(argv []string) (int, error) {
	switch c := l.recognise(argv); {
	case c.Kind == tool.Account || c.Global:
		return 0, refuseAccount(argv, c)
	case c.ListsGlobals && c.Program == argv[0]:
		if err := l.openState(); err != nil {
			return 0, err
		}
		if status, ran := listGlobals(exposure.Read(l.State), argv, l.Streams); ran {
			return status, nil
		}
	}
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

// refuseAccount keeps a command that is meant for the user's account from succeeding into a private home.
func refuseAccount(argv []string, c tool.Command) error {
	what, line := "changes your account", text.Command(argv)
	if c.Global {
		what = "installs for your account"
	}
	name := strings.TrimSpace(c.Program + " " + c.Verb)
	err := fmt.Errorf("%s %s, and a sandbox has only the project's private home", name, what)
	err = hint.With(err, "for your account, outside any sandbox: ASB_OFF=1 %s", line)
	return hint.With(err, "for this project's sandboxes only: asb exec -- %s", line)
}

// listGlobals shows what the user has installed outside, where a shim sends every global install. The program is
// one that no sandbox could have written, and starts in /, so nothing of a project's has a say in it.
func listGlobals(written exposure.History, argv []string, streams [3]*os.File) (status int, ran bool) {
	cmd, err := written.Command(argv[0], argv[1:]...)
	if err != nil {
		return 0, false
	}
	cmd.Stdout, cmd.Stderr = streams[1], streams[2]
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		return 0, false
	}
	if status = cmd.ProcessState.ExitCode(); status < 0 { // by a signal
		status = 1
	}
	return status, true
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

// recognise says what a command is before the host has been read, with the agents that l's settings define.
// Settings that cannot be loaded define none: whatever needs them next reports that.
func (l *Launch) recognise(argv []string) tool.Command {
	var defined []known.Agent
	if loaded, err := config.Load(l.sources()); err == nil {
		defined = loaded.Settings.Agent.Defined
	}
	return tool.Recognise(argv, known.With(defined))
}
