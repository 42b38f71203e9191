// Package host does all of asb's reading of the host, and returns it as Facts.
package host

// Facts is everything about the host that a Plan depends on.
type Facts struct{}
