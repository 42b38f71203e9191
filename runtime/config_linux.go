package runtime

import (
	"fmt"
	"os"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/runc/libcontainer"
	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"

	"asb/internal/plan"
	"asb/internal/wire/protocol"
	"asb/seccomp"
)

// containerConfig asks for six new namespaces, the system call filter, and no way to gain privilege.
func containerConfig(s spec, st *stage) *configs.Config {
	config := &configs.Config{
		Rootfs:          st.root,
		Readonlyfs:      !s.Root.Writable && !s.Root.Building,
		RootPropagation: unix.MS_PRIVATE | unix.MS_REC, // what the host mounts later would arrive writable
		UIDMappings:     []configs.IDMap{{Size: 1}},
		GIDMappings:     []configs.IDMap{{Size: 1}},
		RootlessEUID:    true,
		RootlessCgroups: true,
		Cgroups: &cgroups.Cgroup{
			Name:      fmt.Sprint("asb-", os.Getpid()),
			Rootless:  true,
			Resources: &cgroups.Resources{},
		},
		NoNewPrivileges: true,
		NoNewKeyring:    true, // keyrings count against a small quota, and the filter refuses keyctl
		Seccomp:         seccomp.Profile(),
		Mounts: []*configs.Mount{
			{Device: "proc", Source: "proc", Destination: "/proc", Flags: plain | unix.MS_NODEV},
		},
	}
	for _, ns := range []configs.NamespaceType{
		configs.NEWUSER, configs.NEWNS, configs.NEWPID, configs.NEWIPC, configs.NEWUTS, configs.NEWNET,
	} {
		config.Namespaces.Add(ns, "")
	}
	if s.Root.Source == "" { // the keeper makes the other mounts
		return config
	}
	config.Mounts = append(config.Mounts, s.devices()...)
	inside := plan.Mount{Kind: plan.Bind, Source: st.inside.Name(), Path: plan.Inside}
	for _, m := range append([]plan.Mount{inside}, s.mounts()...) {
		config.Mounts = append(config.Mounts, s.mount(m))
	}
	return config
}

const plain = unix.MS_NOSUID | unix.MS_NOEXEC

// mounts returns the Plan's, and the one of /dev that depends on it.
func (s spec) mounts() []plan.Mount {
	return append([]plan.Mount{{Kind: plan.Tmpfs, Path: "/dev/shm"}}, s.Mounts...)
}

func (s spec) devices() []*configs.Mount {
	mounts := []*configs.Mount{
		// In a sticky directory the kernel refuses O_CREAT on /dev/null, which another user owns.
		{Device: "tmpfs", Source: "tmpfs", Destination: "/dev", Flags: plain, Data: "mode=755,size=1m"},
		{
			Device:      "devpts",
			Source:      "devpts",
			Destination: "/dev/pts",
			Flags:       plain,
			Data:        "newinstance,ptmxmode=666,mode=620",
		},
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		mounts = append(mounts, s.mount(plan.Mount{Kind: plan.Device, Source: "/dev/" + name, Path: "/dev/" + name}))
	}
	return mounts
}

// mount honours no set-id bit, and no device but a granted one. Read-only holds for submounts too.
func (s spec) mount(m plan.Mount) *configs.Mount {
	if m.Kind == plan.Tmpfs {
		flags := unix.MS_NOSUID | unix.MS_NODEV
		if m.NoExec {
			flags |= unix.MS_NOEXEC
		}
		data := "mode=1777"
		if s.Memory > 0 { // its files are memory that killing a process does not free
			data += fmt.Sprint(",size=", s.Memory/2)
		}
		return &configs.Mount{Device: "tmpfs", Source: "tmpfs", Destination: m.Path, Flags: flags, Data: data}
	}
	// Flags would stop at the first submount. These attributes go all the way down.
	attr := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID}
	if m.Kind != plan.Device {
		attr.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	if !m.Writable || m.Kind == plan.Device { // a device can still be written, but not its mode
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if m.NoExec {
		attr.Attr_set |= unix.MOUNT_ATTR_NOEXEC
	}
	return &configs.Mount{
		Device:      "bind",
		Source:      m.Source,
		Destination: m.Path,
		Flags:       unix.MS_BIND | unix.MS_REC,
		RecAttr:     attr,
	}
}

func supervisorProcess(s spec, socket, entered *os.File) *libcontainer.Process {
	var kept uint32
	if s.Root.Building { // package managers expect root to pass over file modes
		kept = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	}
	mapRoot := []string{"CAP_SETFCAP"} // needed to map uid 0 into a further namespace
	return &libcontainer.Process{
		Init: true,
		Args: []string{plan.Self},
		Cwd:  "/",
		Env: []string{
			protocol.RoleVariable + "=" + protocol.RoleSupervisor,
			fmt.Sprintf("_ASB_IDENTITY=%d %d %d", s.User.UID, s.User.GID, kept),
			"GOMAXPROCS=1",
			"HOME=/", // or libcontainer looks it up
		},
		Capabilities: &configs.Capabilities{Bounding: mapRoot, Permitted: mapRoot, Effective: mapRoot},
		Stderr:       os.Stderr,
		ExtraFiles:   []*os.File{socket, entered},
	}
}
