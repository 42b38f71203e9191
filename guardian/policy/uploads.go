package policy

import (
	"slices"
	"strings"

	"asb/internal/rule"
)

// Uploads is what may be sent to the hosts of presets, and to mirrors that get a token.
type Uploads string

// The values of Policy.Uploads. The zero value allows them too.
const (
	UploadsAllow Uploads = "allow"
	UploadsAsk   Uploads = "ask"  // reads, an agent's routine work, and what the user says yes to
	UploadsOwn   Uploads = "own"  // reads, and requests whose only credential is a secret
	UploadsDeny  Uploads = "deny" // only reads
)

// Checked reports whether requests have to be seen to enforce u.
func (u Uploads) Checked() bool { return u != "" && u != UploadsAllow }

// UploadsFix is the command that lifts a refusal of an upload.
const UploadsFix = "asb exec --uploads allow CMD"

// A Sender is the kind of command whose requests are judged.
type Sender string

// The senders.
const (
	AnyCommand Sender = ""
	Agent      Sender = "agent"   // its routine work in the project's repositories needs no question
	Install    Sender = "install" // secrets go only with its downloads
	Typed      Sender = "send"    // the user typed it in order to send something
)

// A Kind says what a rule that allows a host means for uploads to it.
type Kind string

// The kinds of rule.
const (
	Named    Kind = ""         // the user named the host, which exempts it
	Served   Kind = "agent"    // an agent's: exempt, but a brokered key keeps other credentials out
	Public   Kind = "public"   // Policy.Uploads applies
	Models   Kind = "models"   // the same, but the user's secret needs no question
	Download Kind = "download" // the same, but it takes no upload, so UploadsAsk leaves its TLS alone
	Mirror   Kind = "mirror"   // it neither applies nor exempts
)

// A Limit is what an allowed host's requests are held to. The zero value holds them to nothing.
type Limit struct {
	Uploads Uploads  // empty where they are allowed
	Paths   []string // if there are any, only downloads from under them pass
	Models  bool     // under UploadsAsk, a request with only the user's secret passes
	OneKey  bool     // if a model's key is brokered for the host, it takes no other credential
}

// Any reports whether requests have to be seen, whatever secrets there are.
func (l Limit) Any() bool { return l.Uploads != "" || len(l.Paths) > 0 }

func (l Limit) String() string {
	switch {
	case len(l.Paths) > 0:
		return "only downloads from " + strings.Join(l.Paths, ", ") + " are allowed"
	case l.Uploads == UploadsAsk:
		return "uploads need your yes"
	case l.Uploads == UploadsOwn:
		return "uploads need one of your secrets, and no other credential"
	case l.Uploads == UploadsDeny:
		return "uploads are denied"
	}
	return "uploads are allowed"
}

// Limit returns what requests to d are held to, whatever the order of the rules. It guarantees that
// only a rule of the user's or an agent's takes a host out from under Uploads.
func (p Policy) Limit(d rule.Dest) Limit {
	var paths []string
	kinds, exact := map[Kind]bool{}, map[Kind]bool{}
	whole := p.Default == Allow
	for _, r := range p.Allow {
		if !r.allows(d) {
			continue
		}
		kinds[r.Kind], exact[r.Kind] = true, exact[r.Kind] || !r.Host.Wildcard
		if whole = whole || r.Path == ""; r.Path != "" {
			paths = append(paths, r.Path)
		}
	}
	switch {
	case kinds[Named]:
		return Limit{}
	case kinds[Served]:
		return Limit{OneKey: p.Uploads.Checked()}
	case whole:
		paths = nil
	}
	// A name counts for more than a wildcard above it.
	downloadsOnly := (exact[Download] && !exact[Public]) || (kinds[Download] && !kinds[Public])
	public := kinds[Public] || kinds[Models] || kinds[Download]
	if !public || !p.Uploads.Checked() || (p.Uploads == UploadsAsk && downloadsOnly) {
		return Limit{Paths: paths}
	}
	return Limit{Uploads: p.Uploads, Paths: paths, Models: kinds[Models]}
}

// Lifts reports whether a rule of the user's for h would take a limit off a host that is allowed now.
func (p Policy) Lifts(h rule.Host) bool {
	return slices.ContainsFunc(p.Allow, func(r Rule) bool {
		anyPort := h
		anyPort.Port = r.Host.Port
		narrower := r.Host
		if r.Host.Covers(anyPort) {
			narrower = h
		} else if !anyPort.Covers(r.Host) {
			return false
		}
		if narrower.Wildcard {
			narrower.Name = "any." + narrower.Name
		}
		limit := p.Limit(rule.Dest{Name: narrower.Name, Addr: narrower.Prefix.Addr(), Port: h.Port})
		return limit.Any() || limit.OneKey
	})
}

// Whole returns p without the rules that allow only a path, to judge a request for another.
func (p Policy) Whole() Policy {
	p.Allow = slices.DeleteFunc(slices.Clone(p.Allow), func(r Rule) bool { return r.Path != "" })
	return p
}
