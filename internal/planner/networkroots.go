package planner

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/tool"
)

// trustRoots gives the sandbox a bundle of the system's roots, the user's and the run's authority.
// If that is only for the presets' buckets, no variable is set: Node starts slower with one.
func (b *builder) trustRoots() error {
	s, n := b.settings.Network, &b.Network
	if s.CABundle != "" {
		n.Roots = append(n.Roots, plan.RootsFile{Source: s.CABundle, Origin: "network.ca_bundle", Required: true})
	}
	for _, name := range tool.Words(func(t tool.Toolchain) string { return t.BundleVariables + " " + t.RootsVariables }) {
		path := b.facts.Env[name]
		if strings.HasPrefix(path, "/") &&
			!slices.ContainsFunc(n.Roots, func(r plan.RootsFile) bool { return r.Source == path }) {
			n.Roots = append(n.Roots, plan.RootsFile{Source: path, Origin: name})
		}
	}
	for _, e := range b.facts.GitConfig {
		path := strings.Replace(e.Value, "~/", b.facts.User.Home+"/", 1)
		if e.Section == "http" && e.Name == "sslcainfo" && filepath.IsAbs(path) {
			n.Roots = append(n.Roots, plan.RootsFile{Source: path, Origin: "git's http.sslCAInfo"})
		}
	}
	everyone := len(n.Roots)+len(n.Secrets)+len(n.HTTP)+len(s.CABundleEnvVars) > 0 || n.Policy.Uploads.Checked()
	if !everyone && (b.Platform == plan.Darwin || len(s.Presets) == 0) {
		return nil
	}
	trust := b.trust()
	n.Bundle = b.bundle(plan.CABundle, "the trusted certificate authorities")
	if len(trust.Bundles) > 0 {
		n.BaseBundle = filepath.Join(b.Root.Source, trust.Bundles[0])
	}
	switch covered := b.coverWith(n.Bundle, trust.Bundles); {
	case everyone:
		b.trustByVariables()
		b.trustInJava(trust.JavaStores)
	case !covered: // SSL_CERT_FILE would hide the roots that a set-up step adds to the system's
		b.Files = append(
			b.Files,
			plan.File{Path: plan.Inside + "/certs/asb.pem", Source: n.Bundle, Mode: 0o644, Reason: "the same, for Go"},
		)
		b.setEnv("SSL_CERT_DIR", "/etc/ssl/certs:/etc/pki/tls/certs:"+plan.Inside+"/certs")
	}
	return nil
}

func (b *builder) trust() host.Trust {
	if b.Root.Source != "" {
		return b.req.Trust
	}
	return b.facts.System.Trust
}

// bundle adds a file that the host writes at the start, and returns where it does.
func (b *builder) bundle(path, reason string) string {
	source := filepath.Join(b.req.Scratch, filepath.Base(path))
	b.Files = append(b.Files, plan.File{Path: path, Source: source, Mode: 0o644, Reason: reason})
	return source
}

// coverWith shows source in place of the system's files, for programs that have lost their
// variables. It leaves alone what can be written and lasts, which a package may have to replace.
func (b *builder) coverWith(source string, paths []string) (covered bool) {
	for _, path := range paths {
		m, shown := b.showing(path)
		onImage := b.Root.Source != "" && !b.Root.Building
		if b.Platform != plan.Darwin && (shown && !m.Writable || !shown && onImage) {
			b.Files = append(
				b.Files,
				plan.File{Path: path, Source: source, Mode: 0o644, Reason: "with the sandbox's authorities added"},
			)
			covered = true
		}
	}
	return covered
}

func (b *builder) trustByVariables() {
	for _, name := range slices.Concat(tool.BundleVariables(), b.settings.Network.CABundleEnvVars) {
		b.setEnv(name, plan.CABundle)
	}
	if own := b.facts.Env["NODE_EXTRA_CA_CERTS"]; own != "" && own == b.Network.BaseBundle {
		return
	}
	// Node has roots of its own, and parses this file at every start.
	b.Network.ExtraBundle = b.bundle(plan.ExtraCABundle, "the authorities that are added to the system's")
	b.setEnv("NODE_EXTRA_CA_CERTS", plan.ExtraCABundle)
}

func (b *builder) trustInJava(stores []string) {
	if b.Platform == plan.Darwin {
		return
	}
	n := &b.Network
	n.JavaBundle = b.bundle(plan.JavaTrustStore, "the trusted certificate authorities, for Java")
	for _, store := range stores {
		n.BaseJava = append(n.BaseJava, filepath.Join(b.Root.Source, store))
	}
	b.coverWith(n.JavaBundle, stores)
	for _, name := range tool.Words(func(t tool.Toolchain) string { return t.JavaOptions }) {
		options, _ := b.Getenv(name)
		b.setEnv(name, strings.TrimSpace(options+" -Djavax.net.ssl.trustStore="+plan.JavaTrustStore))
	}
}
