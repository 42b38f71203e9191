package limits

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	busTimeout       = 10 * time.Second
	managerInterface = "org.freedesktop.systemd1.Manager"
)

// A property is one setting of a unit, as the bus carries it.
type property struct {
	Name  string
	Value dbus.Variant
}

type auxiliaryUnit struct {
	Name       string
	Properties []property
}

// withManager calls use with the user's systemd. It never starts a bus or a service.
func withManager(use func(context.Context, dbus.BusObject) error) error {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	if !strings.HasPrefix(address, "unix:") {
		return errors.New("no user bus")
	}
	ctx, cancel := context.WithTimeout(context.Background(), busTimeout)
	defer cancel()
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer bus.Close()
	// In a container that shares the host's bus, our pids would name strangers.
	var seen uint32
	err = bus.BusObject().
		CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, bus.Names()[0]).
		Store(&seen)
	if err != nil || int(seen) != os.Getpid() {
		return errors.New("the user bus is in another PID namespace")
	}
	return use(ctx, bus.Object("org.freedesktop.systemd1", "/org/freedesktop/systemd1"))
}

func managerCgroup() (cgroup, error) {
	var path string
	err := withManager(func(ctx context.Context, manager dbus.BusObject) error {
		return manager.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", dbus.FlagNoAutoStart,
			managerInterface, "ControlGroup").Store(&path)
	})
	return cgroup(filepath.Join(cgroupRoot, path)), err
}

// newScope has systemd delegate a cgroup that holds pid. This process goes there too, into an
// uncapped child: the counters then outlive the sandbox, and systemd removes all when asb ends.
func newScope(pid int, name string) (cgroup, error) {
	unit, self := fmt.Sprintf("asb-%d.scope", pid), os.Getpid()
	properties := []property{
		{"Description", dbus.MakeVariant("asb sandbox " + name)},
		{"PIDs", dbus.MakeVariant([]uint32{uint32(self), uint32(pid)})},
		{"Delegate", dbus.MakeVariant(true)}, // which also keeps the scope running after a kill for memory
		{"CollectMode", dbus.MakeVariant("inactive-or-failed")},
	}
	arrived := func(pid int) bool { return filepath.Base(string(cgroupOf(pid))) == unit }
	err := withManager(func(ctx context.Context, manager dbus.BusObject) error {
		err := manager.CallWithContext(ctx, managerInterface+".StartTransientUnit", dbus.FlagNoAutoStart,
			unit, "fail", properties, []auxiliaryUnit{}).Err
		for err == nil && (!arrived(self) || !arrived(pid)) {
			time.Sleep(time.Millisecond)
			err = ctx.Err()
		}
		return err
	})
	if err != nil {
		return "", err
	}
	scope := cgroupOf(self)
	_, err = scope.adopt("host", self)
	return scope, err
}
