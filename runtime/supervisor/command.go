package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/text"
	"asb/internal/wire/protocol"
)

// startCommand starts a command as a shell would, in a process group of its own. On failure it
// returns the exit status for the cause.
func startCommand(children *children, start protocol.Start, files []*os.File, tty *os.File) (*child, int, error) {
	attr, err := procAttr(start, files, tty)
	if err != nil {
		return nil, protocol.StatusRefused, err
	}
	name := start.Args[0]
	path, err := lookPath(name, start.Dir, start.Env)
	if err != nil {
		return nil, protocol.StatusNotFound, hint.With(fmt.Errorf("%s: command not found", name),
			"if it is there outside the sandbox, see what keeps it out: asb why \"$(command -v %s)\"", text.Quote(name))
	}
	command, err := children.start(path, start.Args, start, attr)
	if errors.Is(err, unix.ENOEXEC) { // a script with no #! line
		command, err = children.start("/bin/sh", append([]string{"sh", path}, start.Args[1:]...), start, attr)
	}
	switch {
	case errors.Is(err, unix.ENOENT):
		return nil, protocol.StatusNotFound, fmt.Errorf("%s: its interpreter or loader is not in the sandbox", name)
	case err != nil:
		return nil, protocol.StatusNotExecutable, fmt.Errorf("%s: cannot execute: %w", name, err)
	}
	if start.Expendable {
		makeExpendable(command.pid)
	}
	return command, 0, nil
}

func procAttr(start protocol.Start, files []*os.File, tty *os.File) (*syscall.ProcAttr, error) {
	if len(start.Args) == 0 {
		return nil, errors.New("no command")
	}
	if _, err := os.Stat(start.Dir); err != nil {
		return nil, fmt.Errorf("the working directory is not in the sandbox: %w", err)
	}
	attr := &syscall.ProcAttr{Dir: start.Dir, Env: start.Env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	if tty != nil {
		attr.Sys.Foreground, attr.Sys.Ctty = true, int(tty.Fd())
	}
	for _, isTerminal := range start.Terminal {
		switch {
		case isTerminal:
			attr.Files = append(attr.Files, tty.Fd())
		case len(files) == 0:
			return nil, errors.New("a standard stream is missing")
		default:
			attr.Files, files = append(attr.Files, files[0].Fd()), files[1:]
		}
	}
	const closed = ^uintptr(0)
	for i, fd := range start.Pipes[:min(len(start.Pipes), len(files))] {
		for len(attr.Files) <= fd {
			attr.Files = append(attr.Files, closed)
		}
		attr.Files[fd] = files[i].Fd()
	}
	return attr, nil
}

// lookPath searches the command's PATH, not this process's. A file that is not executable is the
// last resort, so that the error says so.
func lookPath(name, dir string, env []string) (string, error) {
	search := []string{""}
	if !strings.Contains(name, "/") {
		search = filepath.SplitList(pathOf(env))
	}
	var found string
	for _, entry := range search {
		path := name
		if entry != "" {
			path = entry + "/" + name
		}
		absolute := path
		if !filepath.IsAbs(path) {
			absolute = dir + "/" + path
		}
		info, err := os.Stat(absolute)
		searched := path != name
		if name == "" || err != nil || (searched && info.IsDir()) {
			continue
		}
		if unix.Access(absolute, unix.X_OK) == nil {
			return path, nil
		}
		if found == "" {
			found = path
		}
	}
	if found == "" {
		return "", os.ErrNotExist
	}
	return found, nil
}

func pathOf(env []string) string {
	for _, pair := range env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			return path
		}
	}
	return "/usr/local/bin:/usr/bin:/bin"
}
