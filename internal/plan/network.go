package plan

import "asb/internal/config"

// Network is what the guardian enforces.
type Network struct {
	Enabled   bool          `json:"enabled"`
	Mode      config.Mode   `json:"mode"`
	Publish   []config.Port `json:"publish"`
	HostPorts []uint16      `json:"hostPorts"`
}
