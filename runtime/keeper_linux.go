package runtime

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/opencontainers/runc/libcontainer"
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
	entered *os.File // closes once the supervisor has no privilege
	network *thread  // in the sandbox's network namespace
	mounts  *thread  // in its mount namespace
	covers  *coverSet
}

// Keep plays the keeper's part on the socket from the host.
func Keep(socket *os.File) error {
	host, err := wire.FromFile[reply, request](socket)
	if err != nil {
		return err
	}
	defer host.Close()
	k := &keeper{host: host}
	r, files, err := k.receive()
	if err != nil || r.Create == nil || len(files) != 1 {
		return nil // the host found that it needs no sandbox
	}
	if err := k.create(*r.Create, files[0]); err != nil {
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
		if s, ok := k.furnish(pid); ok && k.prepare(pid, s) {
			k.serve()
		}
	}()
	_, _ = k.process.Wait() // the supervisor's status is not the command's
	return nil
}

// receive returns the next request, after it has seen to any that lay an overlay.
func (k *keeper) receive() (request, []*os.File, error) {
	for {
		r, files, err := k.host.Receive()
		o := r.Lay
		if err != nil || o == nil {
			return r, files, err
		}
		_ = k.answer(nil, mountOverlay(o.Upper, o.Lower, o.Upper, o.Work)) // if the host is gone, receiving says so
	}
}

func (k *keeper) kill() { _ = k.process.Signal(unix.SIGKILL) }

// create runs the container. On the host's own system that needs no Plan, so it overlaps with making one.
// An image's paths are hostile, and there libcontainer makes every mount.
func (k *keeper) create(s spec, supervisor *os.File) (err error) {
	defer supervisor.Close()
	if k.stage, err = newStage(s); err != nil {
		return err
	}
	if s.Root.Source != "" {
		err = k.stage.furnish(s)
	} else {
		err = k.stage.premount(s.devices())
	}
	if err != nil {
		return err
	}
	showCgroups, err := avoidCgroups()
	if err != nil {
		return err
	}
	container, err := libcontainer.Create(filepath.Join(s.Stage, "state"), fmt.Sprint("asb-", os.Getpid()),
		containerConfig(s, k.stage))
	if err := errors.Join(err, showCgroups()); err != nil {
		return err
	}
	entered, enteredFar, err := os.Pipe()
	if err != nil {
		return err
	}
	defer enteredFar.Close()
	k.entered, k.process = entered, supervisorProcess(s, supervisor, enteredFar)
	return container.Run(k.process)
}

// furnish waits for the Plan, and gives the container its mounts.
func (k *keeper) furnish(pid int) (s spec, ok bool) {
	r, _, err := k.receive()
	if err != nil || r.Furnish == nil {
		return s, false
	}
	s = *r.Furnish
	k.mounts, err = enter(pid, "mnt")
	if err == nil && s.Root.Source == "" {
		err = inTurn(s, k.stage.furnish, k.show)
	}
	return s, k.answer(nil, err) == nil && err == nil
}

// prepare makes the network link, fills the files and puts the covers in place, while the supervisor starts up.
func (k *keeper) prepare(pid int, s spec) (ok bool) {
	link, err := k.networkLink(pid, s.Linked)
	if _, _, err := k.host.Receive(); err != nil { // the sources of the files are written
		return false
	}
	if err == nil {
		err = k.stage.fillFiles()
	}
	if err == nil {
		_, _ = io.Copy(io.Discard, k.entered)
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
	watcher, err := enter(pid, "mnt")
	if err != nil {
		return err
	}
	k.mounts.do(func() {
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
	go watcher.do(func() {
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
