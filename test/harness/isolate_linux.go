package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const (
	// ordinaryID is the uid and gid that tests drop to when they are started as root.
	ordinaryID = 4242
	// mountPoint is absent from every sandbox, as a real home is. /tmp would be private there.
	mountPoint = "/mnt"
)

func isolate(cmd *exec.Cmd) {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}
	}
	cmd.SysProcAttr = attr
}

// enter prepares the namespaces, gives up every privilege and becomes the test stage.
func enter(prepare []func() error) error {
	runtime.LockOSThread()
	work := filepath.Join(mountPoint, "work")
	steps := []func() error{
		func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") },
		func() error { return unix.Mount(os.Getenv(envBase), mountPoint, "", unix.MS_BIND, "") },
		func() error { return os.Setenv(envBase, mountPoint) },
		func() error { return os.Mkdir(work, 0o755) },
		func() error { return netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1}}) },
	}
	// A file that a command names in /tmp arrives there, and would meet the next run of the tests.
	ownTmp := func() error { return unix.Mount("tmpfs", "/tmp", "tmpfs", 0, "mode=1777") }
	for _, step := range append(append(steps, prepare...), ownTmp) {
		if err := step(); err != nil {
			return err
		}
	}
	path := readablePath()
	if os.Getuid() == 0 {
		if err := becomeOrdinary(work); err != nil {
			return err
		}
	}
	if err := unix.Capset(
		&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3},
		&new([2]unix.CapUserData)[0],
	); err != nil {
		return err
	}
	return syscall.Exec(TestBinary(), os.Args, testEnv(mountPoint, path))
}

// readablePath returns the entries of PATH that an ordinary user can rely on.
func readablePath() string {
	var path string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if os.Getuid() != 0 || strings.HasPrefix(dir, "/usr/") || strings.HasPrefix(dir, "/opt/") {
			path += ":" + dir
		}
	}
	return path
}

func becomeOrdinary(work string) error {
	return errors.Join(
		AppendTo("/etc/passwd", fmt.Sprintf("tester:x:%d:%[1]d::%s:/bin/bash\n", ordinaryID, work)),
		AppendTo("/etc/group", fmt.Sprintf("tester:x:%d:\n", ordinaryID)),
		os.Chown(work, ordinaryID, ordinaryID),
		syscall.Setgroups(nil),
		syscall.Setgid(ordinaryID),
		syscall.Setuid(ordinaryID),
	)
}

// AppendTo adds lines to a system file, as the tests see it. It is for Main's prepare functions.
func AppendTo(path, lines string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return Replace(path, string(old)+lines)
}

// Replace covers a system file, as the tests see it. It is for Main's prepare functions.
func Replace(path, content string) error {
	f, err := os.CreateTemp(mountPoint, filepath.Base(path))
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Chmod(0o644), f.Close(), unix.Mount(f.Name(), path, "", unix.MS_BIND, ""))
}
