// Package rule holds the three kinds of rule: hosts, path patterns and commands.
package rule

import "net/netip"

// A Host is one network rule: a name, the names under one, or a range of addresses.
type Host struct {
	Name     string       // normalised; empty in an address rule
	Wildcard bool         // the subdomains of Name, not Name itself
	Prefix   netip.Prefix // valid in an address rule
	Port     uint16       // 0 means any
}
