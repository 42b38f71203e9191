package runtime

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/opencontainers/runc/libcontainer"
	"github.com/opencontainers/runc/libcontainer/configs"
	_ "github.com/opencontainers/runc/libcontainer/nsenter" // makes the namespaces, before Go starts
	"golang.org/x/sys/unix"

	"asb/internal/plan"
	"asb/internal/wire"
	"asb/netns"
)

// Init continues the start of a container, if that is what this process is for, and then does not
// return. libcontainer passes the argument "init", but so may a user.
func Init() {
	if os.Getenv("_LIBCONTAINER_INITPIPE") != "" {
		libcontainer.Init()
	}
}

type keeper struct {
	host    *wire.Conn[reply, request]
	stage   *stage
	process *libcontainer.Process
	network *thread // in the sandbox's network namespace
	changer *thread // in its mount namespace, from the first change on
	covers  *coverSet
}

// Keep plays the keeper's part on the socket from the host.
func Keep(socket *os.File) error {
	host, err := wire.FromFile[reply, request](socket)
	if err != nil {
		return err
	}
	defer host.Close()
	showCgroups, cgroupErr := avoidCgroups() // while the host is still making the Plan
	// Meanwhile too, build the encoders that libcontainer will need for its config.
	_, _ = json.Marshal(libcontainer.State{})
	r, files, err := host.Receive()
	if o := r.Lay; err == nil && o != nil {
		_ = host.Send(reply{Failure: wire.Fail(mountOverlay(o.Upper, o.Lower, o.Upper, o.Work))})
		r, files, err = host.Receive()
	}
	if err != nil || r.Spec == nil || len(files) != 1 {
		return nil // the host found that it needs no sandbox
	}
	if cgroupErr != nil {
		return host.Send(reply{Failure: wire.Fail(cgroupErr)})
	}
	k := &keeper{host: host}
	entered, err := k.create(*r.Spec, files[0], showCgroups)
	if err != nil {
		return host.Send(reply{Failure: wire.Fail(err)})
	}
	pid, _ := k.process.Pid()
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	_ = host.Send(reply{Pid: pid}, os.NewFile(uintptr(pidfd), "supervisor"))
	go func() {
		defer k.kill()
		ready := k.prepare(pid, *r.Spec, entered)
		if ready {
			k.serve()
		}
	}()
	_, _ = k.process.Wait() // the supervisor's status is not the command's
	return nil
}

func (k *keeper) kill() { _ = k.process.Signal(unix.SIGKILL) }

// create runs the container. It returns a pipe that closes once the supervisor has no privilege.
func (k *keeper) create(s spec, supervisor *os.File, showCgroups func() error) (entered *os.File, err error) {
	defer supervisor.Close()
	if k.stage, err = newStage(s); err != nil {
		return nil, err
	}
	config, err := containerConfig(s, k.stage)
	if err != nil {
		return nil, err
	}
	var early []*configs.Mount
	early, config.Mounts = splitMounts(s, config.Mounts)
	container, err := libcontainer.Create(filepath.Join(s.Stage, "state"), fmt.Sprint("asb-", os.Getpid()), config)
	if err != nil {
		return nil, err
	}
	if err := showCgroups(); err != nil {
		return nil, err
	}
	if err := k.stage.premount(s, early); err != nil {
		return nil, err
	}
	entered, enteredFar, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer enteredFar.Close()
	k.process = supervisorProcess(s, supervisor, enteredFar)
	return entered, container.Run(k.process)
}

// prepare makes the network link, fills the files and puts the covers in place, while the supervisor starts up.
func (k *keeper) prepare(pid int, s spec, entered *os.File) (ok bool) {
	link, err := k.networkLink(pid, s.Linked)
	if _, _, err := k.host.Receive(); err != nil { // the sources of the files are written
		return false
	}
	if err == nil {
		err = k.stage.fillFiles()
	}
	if err == nil {
		_, _ = io.Copy(io.Discard, entered)
		err = k.placeCovers(pid, s)
	}
	return k.answer(link, err) == nil && err == nil
}

func (k *keeper) networkLink(pid int, linked bool) (link *os.File, err error) {
	if k.network, err = enter(pid, "net"); err != nil {
		return nil, err
	}
	k.network.do(func() { link, err = netns.Setup(linked) })
	return link, err
}

// placeCovers puts the covers in place, and ends the sandbox if one cannot be put back later.
func (k *keeper) placeCovers(pid int, s spec) error {
	mounts, err := enter(pid, "mnt")
	if err != nil {
		return err
	}
	mounts.do(func() {
		err = makeLinks(s, "/", plan.Tmpfs)
		if err == nil {
			k.covers, err = newCoverSet(s, k.stage)
		}
	})
	if err != nil {
		return err
	}
	k.covers.noteOpened()
	for i, m := range s.Mounts {
		if s.followed(m) {
			go k.followSocket(m, i, k.stage.sources[m.Path])
		}
	}
	go mounts.do(func() {
		err := k.covers.watch(func(r Restored) { _ = k.host.Send(reply{Restored: &r}) })
		_ = k.host.Send(reply{Restored: &Restored{}, Failure: wire.Fail(err)})
		k.kill()
	})
	return nil
}

func (k *keeper) serve() {
	for {
		r, _, err := k.host.Receive()
		if err != nil {
			return
		}
		var socket *os.File
		switch {
		case r.Opened:
			_ = k.host.Send(reply{Opened: k.covers.takeOpened()}) // if the host is gone, receiving says so
			continue
		case r.Change != nil:
			err = k.change(*r.Change)
		case r.Listen != "":
			socket, err = k.stage.listen(r.Listen)
		default:
			k.network.do(func() { socket, err = newSocket(r.Family, r.Type, r.Protocol) })
		}
		if err := k.answer(socket, err); err != nil {
			return
		}
	}
}

func (k *keeper) answer(f *os.File, err error) error {
	if f == nil {
		return k.host.Send(reply{Failure: wire.Fail(err)})
	}
	defer f.Close()
	return k.host.Send(reply{Failure: wire.Fail(err)}, f)
}

func newSocket(family, kind, protocol int) (*os.File, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}
