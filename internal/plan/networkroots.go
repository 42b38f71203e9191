package plan

import (
	"slices"
	"strings"
)

// The files that hold every trusted root. They are filled in when the sandbox starts, because they
// end with the run's own authority.
const (
	CABundle       = Inside + "/ca-bundle.pem"
	JavaTrustStore = Inside + "/ca-bundle.jks"
)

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
	b.trustInJava()
	return nil
}

// trustInJava replaces Java's own roots, so an agent's key alone is not reason enough. A registry's
// token is: one server is often the mirror for both npm and Maven.
func (b *builder) trustInJava() {
	registry := slices.ContainsFunc(b.brokered, func(c brokered) bool { return c.Env == "" })
	if b.Platform == Darwin || !registry && len(b.settings.Secrets)+len(b.Network.HTTP) == 0 {
		return
	}
	b.Files = append(b.Files, File{Path: JavaTrustStore, Mode: 0o644, Reason: "the trusted certificate authorities, for Java"})
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS"} { // JAVA_TOOL_OPTIONS would make every JVM print a line
		options, _ := b.Getenv(name)
		b.setEnv(name, strings.TrimSpace(options+" -Djavax.net.ssl.trustStore="+JavaTrustStore))
	}
}

func inSystemTree(path string) bool {
	return slices.ContainsFunc([]string{"/etc/", "/usr/", "/opt/", "/nix/"}, func(tree string) bool { return strings.HasPrefix(path, tree) })
}
