// Package procfs reads a Linux sandbox's own /proc from the host.
package procfs
