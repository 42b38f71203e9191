package landlock

import (
	"errors"
	"fmt"
	"os"

	golandlock "github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// minABI is the first that can allow renames across directories, which tools depend on.
	minABI = 2

	fileRights = ll.AccessFSExecute | ll.AccessFSWriteFile | ll.AccessFSReadFile | ll.AccessFSTruncate |
		ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
	readRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	writeRights = (ll.AccessFSIoctlDev<<1 - 1) &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
)

// ABI returns the kernel's Landlock ABI, or 0 if it has none that asb can use.
func ABI() int {
	if abi, err := ll.LandlockGetABIVersion(); err == nil && abi >= minABI {
		return abi
	}
	return 0
}

// handled returns all that an ABI can restrict of files and scopes. The network is the guardian's.
func handled(abi int) golandlock.Config {
	config := golandlock.Config{HandledAccessFS: ll.AccessFSRefer<<1 - 1}
	for _, step := range []struct {
		abi    int
		access golandlock.AccessFSSet
		scopes golandlock.ScopedSet
	}{
		{3, ll.AccessFSTruncate, 0},
		{5, ll.AccessFSIoctlDev, 0},
		{6, 0, ll.ScopeAbstractUnixSocket | ll.ScopeSignal},
		{9, ll.AccessFSResolveUnix, 0},
	} {
		if abi >= step.abi {
			config.HandledAccessFS |= step.access
			config.Scoped |= step.scopes
		}
	}
	return config
}

// Restrict confines every thread of this process, and its children, to the rules. It enforces
// all that the ABI offers, or fails.
func Restrict(abi int, rules []Rule) error {
	config := handled(abi)
	granted := make([]golandlock.Rule, 0, len(rules))
	for _, r := range rules {
		info, err := os.Stat(r.Path)
		if err != nil && r.Optional {
			continue
		}
		if err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
		granted = append(granted, golandlock.PathAccess(r.access(info.IsDir())&config.HandledAccessFS, r.Path))
	}
	if err := config.Restrict(granted...); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	return nil
}

func (r Rule) access(dir bool) golandlock.AccessFSSet {
	if r.ListOnly {
		return ll.AccessFSReadDir
	}
	access := golandlock.AccessFSSet(readRights)
	if r.Write {
		access |= writeRights
	}
	if r.Connect {
		access |= ll.AccessFSResolveUnix
	}
	if !dir {
		access &= fileRights
	}
	return access
}

// Reopen returns the rules that let /dev/stdout and the like be opened when they are files
// outside the sandbox. A file that is open only for reading stays unwritable.
func Reopen(streams []*os.File) (rules []Rule) {
	for _, f := range streams {
		info, err := f.Stat()
		if err != nil || !info.Mode().IsRegular() || internal(f) {
			continue
		}
		if flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0); err == nil {
			rules = append(rules,
				Rule{Path: fmt.Sprint("/proc/self/fd/", f.Fd()), Write: flags&unix.O_ACCMODE != unix.O_RDONLY})
		}
	}
	return rules
}

// internal reports whether f is on one of the kernel's own mounts, as a memfd is. Landlock neither
// restricts such a file nor takes a rule for it.
func internal(f *os.File) bool {
	ruleset, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: ll.AccessFSReadFile}, 0)
	if err != nil {
		return false
	}
	defer unix.Close(ruleset)
	err = ll.LandlockAddPathBeneathRule(ruleset,
		&ll.PathBeneathAttr{AllowedAccess: ll.AccessFSReadFile, ParentFd: int(f.Fd())}, 0)
	return errors.Is(err, unix.EBADFD)
}
