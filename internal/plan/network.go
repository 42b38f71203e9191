package plan

import (
	"fmt"

	"asb/guardian/policy"
	"asb/internal/rule"
)

// Network is what the guardian enforces.
type Network struct {
	Enabled   bool              `json:"enabled"`
	Mode      Mode              `json:"mode"`
	ProxyPort uint16            `json:"proxyPort,omitempty"` // on loopback, in proxy mode
	Policy    policy.Policy     `json:"policy"`
	Granted   []policy.Rule     `json:"-"` // the hosts that the agent, a mirror or a model endpoint brings
	Upstream  *policy.Upstream  `json:"upstreamProxy,omitempty"`
	Publish   []Port            `json:"publish"`
	HostPorts []uint16          `json:"hostPorts"`
	HTTP      []policy.HTTPRule `json:"http,omitempty"`
	Secrets   []policy.Secret   `json:"secrets,omitempty"`
	Roots     []RootsFile       `json:"roots,omitempty"` // trusted besides the system's

	PublishAuto     bool   `json:"publishAuto,omitempty"` // a port below AutoBelow is published while it is listened on
	PublishOptional []Port `json:"-"`                     // of Publish: skipped if another of the project's has them

	UploadsReason string        `json:"uploadsReason,omitempty"` // why Policy.Uploads is what it is
	Sender        policy.Sender `json:"sender,omitempty"`        // the kind of the command
	Limited       []rule.Host   `json:"-"`                       // the hosts that have a policy.Limit, or could get one

	// Where the host writes the trusted roots for the Files that show them; empty if none does.
	Bundle      string `json:"-"`
	ExtraBundle string `json:"-"`
	JavaBundle  string `json:"-"`

	// The files whose roots those start from: the host's, or the image's.
	BaseBundle string   `json:"-"`
	BaseJava   []string `json:"-"`
}

// Mode is how connections reach the guardian.
type Mode string

// The network modes.
const (
	ModeTransparent Mode = "transparent"
	ModeProxy       Mode = "proxy"
)

// A Port is a port of the sandbox, published on the host's loopback.
type Port struct {
	Host   uint16 `json:"host"`
	Inside uint16 `json:"inside"`
}

// AutoBelow is where the ports begin that Linux hands to a server that asks for any.
const AutoBelow = 32768

// A PortRange is the ports from First to Last.
type PortRange struct{ First, Last uint16 }

func (r PortRange) String() string {
	if r.First == r.Last {
		return fmt.Sprint(r.First)
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}

// Has reports whether port is in the range.
func (r PortRange) Has(port uint16) bool { return r.First <= port && port <= r.Last }

// Ranges joins the ports that follow each other.
func Ranges(ports []uint16) (ranges []PortRange) {
	for _, port := range ports {
		last := len(ranges) - 1
		if last >= 0 && ranges[last].Last == port-1 {
			ranges[last].Last = port
		} else {
			ranges = append(ranges, PortRange{port, port})
		}
	}
	return ranges
}

// The files that hold every trusted root. They end with an authority that is made when the sandbox
// starts, so their content comes from a Source.
const (
	CABundle       = Inside + "/ca-bundle.pem"
	ExtraCABundle  = Inside + "/ca-extra.pem" // without the system's
	JavaTrustStore = Inside + "/ca-bundle.jks"
)

// A RootsFile is a file of certificates on the host.
type RootsFile struct {
	Source   string `json:"source"`
	Origin   string `json:"origin"`
	Required bool   `json:"required,omitempty"` // else it is skipped if it cannot be read, as it is outside
}

// SSHConnect is the hidden command of asb that takes ssh through the guardian's proxy.
const SSHConnect = "ssh-connect"

// SSH is the filtering agent.
type SSH struct {
	Enabled bool     `json:"enabled"`
	Socket  string   `json:"socket,omitempty"` // where asb listens, as seen inside
	Source  string   `json:"source,omitempty"` // the user's own agent
	Keys    []string `json:"keys,omitempty"`   // fingerprints or comments; empty means all
}

// Proxy is the guardian's proxy where loopback is shared with the host. Every program there can
// reach the port, so it asks for a password.
type Proxy struct {
	Port     uint16
	Password string
}
