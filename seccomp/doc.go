// Package seccomp is the sandbox's system call profile, for amd64 and arm64.
//
// It is two filters, and a call must pass both. libcontainer loads Profile, which looks at
// arguments. The supervisor then loads the allowlist of call numbers, once it has made its own
// user namespace. libseccomp takes milliseconds to compile hundreds of plain rules, so that list
// is assembled directly, as a few ranges.
//
// Programs for another architecture, such as 32-bit x86, are killed at their first call.
package seccomp
