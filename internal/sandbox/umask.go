package sandbox

import "golang.org/x/sys/unix"

// callersUmask is the umask that asb was started with, and that commands get.
var callersUmask int

// KeepOwnerAccess takes the owner's bits out of asb's own umask, or it could make state that it
// can neither read nor remove. It must come first.
func KeepOwnerAccess() {
	callersUmask = unix.Umask(0o077)
	unix.Umask(callersUmask & 0o077)
}
