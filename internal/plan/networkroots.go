package plan

import (
	"slices"
	"strings"
)

// CABundle is the file that holds every trusted root. Its content is filled in when the sandbox
// starts, because it ends with the run's own authority.
const CABundle = Inside + "/ca-bundle.pem"

// A RootsFile is a file of certificates on the host.
type RootsFile struct {
	Source   string `json:"source"`
	Origin   string `json:"origin"`
	Required bool   `json:"required,omitempty"` // else it is skipped if it cannot be read, as it is outside
}

func rootsVariables() []string {
	return []string{
		"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
		"PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT", "NIX_SSL_CERT_FILE",
	}
}

// trustRoots adds a bundle when the system's roots are not enough, or those that the host's
// variables name are out of sight.
func (b *builder) trustRoots() error {
	s, n := b.settings.Network, &b.Network
	if s.CABundle != "" {
		n.Roots = append(n.Roots, RootsFile{Source: s.CABundle, Origin: "network.ca_bundle", Required: true})
	}
	needed := len(n.Roots)+len(n.Secrets)+len(n.HTTP)+len(s.CABundleEnvVars) > 0
	for _, name := range rootsVariables() {
		path := b.facts.Env[name]
		if strings.HasPrefix(path, "/") && !slices.ContainsFunc(n.Roots, func(r RootsFile) bool { return r.Source == path }) {
			n.Roots = append(n.Roots, RootsFile{Source: path, Origin: name})
			needed = needed || b.Root.Source != "" || !inSystemTree(path)
		}
	}
	if !needed {
		return nil
	}
	b.Files = append(b.Files, File{Path: CABundle, Mode: 0o644, Reason: "the trusted certificate authorities"})
	for _, name := range slices.Concat(rootsVariables(), s.CABundleEnvVars) {
		b.setEnv(name, CABundle)
	}
	return nil
}

func inSystemTree(path string) bool {
	return slices.ContainsFunc([]string{"/etc/", "/usr/", "/opt/", "/nix/"}, func(tree string) bool { return strings.HasPrefix(path, tree) })
}
