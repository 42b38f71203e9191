package procfs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// A Dir is a sandbox's own /proc, which lists its processes and no others.
type Dir struct{ *os.File }

// Open reaches the sandbox through its PID 1, which the owner of its user namespace may inspect.
func Open(pid int) (Dir, error) {
	dir := fmt.Sprintf("/proc/%d/root/proc", pid)
	f, err := os.Open(dir)
	if err != nil {
		return Dir{}, fmt.Errorf("list the sandbox's processes: %w", err)
	}
	shown, _ := os.Readlink(dir + "/1/ns/pid")
	theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", pid))
	ours, _ := os.Readlink("/proc/self/ns/pid")
	if shown == "" || shown != theirs || shown == ours {
		f.Close()
		return Dir{}, errors.New("the sandbox has no /proc of its own")
	}
	return Dir{f}, nil
}

func (p Dir) open(path string) (*os.File, error) {
	fd, err := unix.Openat(int(p.Fd()), path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// Read returns "" for a process that has ended.
func (p Dir) Read(path string) string {
	f, err := p.open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(f)
	return string(data)
}

// List returns the process or thread ids in a directory.
func (p Dir) List(dir string) []string {
	f, err := p.open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	ids := names[:0]
	for _, name := range names {
		if name[0] >= '1' && name[0] <= '9' {
			ids = append(ids, name)
		}
	}
	return ids
}

// Kill ends a process.
func (p Dir) Kill(pid string) error {
	f, err := p.open(pid)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.PidfdSendSignal(int(f.Fd()), unix.SIGKILL, nil, 0)
}

// CommandLines returns the arguments of each process but PID 1.
func (p Dir) CommandLines() (lines [][]string) {
	for _, pid := range p.List(".") {
		if line := p.Read(pid + "/cmdline"); line != "" && pid != "1" {
			lines = append(lines, strings.Split(strings.TrimRight(line, "\x00"), "\x00"))
		}
	}
	return lines
}
