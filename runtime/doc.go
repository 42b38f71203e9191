// Package runtime is the Linux backend: it turns a Plan into a libcontainer container.
//
// libcontainer is called by the keeper, a copy of asb that owns a user and a mount namespace.
// There libcontainer can seal asb's binary with a mount instead of copying it, the root is
// staged on a tmpfs that no crash can leave behind, and mounts that the host's edits detach can
// be put back. asb itself stays in the user's own namespaces.
package runtime
