package darwin

import (
	"fmt"

	"asb/internal/plan"
)

// network makes the guardian the only way out. Outbound rules filter on the remote end alone: a
// filter on the local address would match every connection.
func (w *writer) network(n plan.Network) {
	if n.Enabled {
		w.section("The guardian. Go and Swift programs need trustd to verify a certificate.")
		w.rule("allow", "network-outbound", loopback("remote", n.ProxyPort))
		w.rule("allow", "mach-lookup", `(global-name "com.apple.trustd.agent")`)
		w.section("Programs that read the system's proxy settings, as uv does, crash without configd.")
		w.rule("allow", "mach-lookup", `(global-name "com.apple.SystemConfiguration.configd")`)
	}
	if len(n.HostPorts)+len(n.Publish) > 0 {
		w.section("Loopback is the host's own, so it is opened by port.")
	}
	for _, port := range n.HostPorts {
		w.rule("allow", "network-outbound", loopback("remote", port))
	}
	for _, port := range n.Publish {
		w.rule("allow", "network-bind network-inbound", loopback("local", port.Inside))
	}
}

func loopback(end string, port uint16) string {
	return fmt.Sprintf(`(%s tcp "localhost:%d")`, end, port)
}
