package planner

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/tool/known"
)

// gitRoots returns the authorities that the user's git trusts.
func gitRoots(config git.Config, home string) (roots []plan.RootsFile) {
	for _, e := range config {
		path := git.Expand(e.Value, "", home)
		if e.Section == "http" && e.Name == "sslcainfo" && filepath.IsAbs(path) {
			roots = append(roots, plan.RootsFile{Source: path, Origin: "git's http.sslCAInfo"})
		}
	}
	return roots
}

// usersRoots returns the authorities that the user's settings and variables add to the system's.
func (n *networkPart) usersRoots() []plan.RootsFile {
	roots := n.plan.Roots
	if bundle := n.settings.CABundle; bundle != "" {
		roots = append(roots, plan.RootsFile{Source: bundle, Origin: "network.ca_bundle", Required: true})
	}
	variables := known.Words(func(t known.Toolchain) string { return t.BundleVariables + " " + t.RootsVariables })
	for _, name := range variables {
		path := n.env.outside[name]
		known := slices.ContainsFunc(roots, func(r plan.RootsFile) bool { return r.Source == path })
		if filepath.IsAbs(path) && !known {
			roots = append(roots, plan.RootsFile{Source: path, Origin: name})
		}
	}
	return append(roots, n.gitRoots...)
}

// trustRoots gives the sandbox a bundle of the system's roots, the user's and the run's authority.
// If that is only for the presets' buckets, no variable is set: Node starts slower with one.
func (n *networkPart) trustRoots() error {
	s, p := n.settings, &n.plan
	p.Roots = n.usersRoots()
	endsTLS := len(p.Secrets)+len(p.HTTP) > 0 || p.Policy.Uploads.Checked() || n.needs.logins
	everyone := len(p.Roots)+len(s.CABundleEnvVars) > 0 || endsTLS
	if !everyone && (n.frame.onDarwin() || len(s.Presets) == 0) {
		return nil
	}
	trust := n.trust()
	p.Bundle = n.bundle(plan.CABundle, "the trusted certificate authorities")
	if len(trust.Bundles) > 0 {
		p.BaseBundle = filepath.Join(n.frame.Root.Source, trust.Bundles[0])
	}
	switch covered := n.coverWith(p.Bundle, trust.Bundles); {
	case everyone:
		n.trustByVariables()
		n.trustInJava(trust.JavaStores)
	case !covered: // SSL_CERT_FILE would hide the roots that a set-up step adds to the system's
		n.view.generateFrom(p.Bundle, plan.Inside+"/certs/asb.pem", "the same, for Go")
		n.env.set("SSL_CERT_DIR", "/etc/ssl/certs:/etc/pki/tls/certs:"+plan.Inside+"/certs")
	}
	return nil
}

func (n *networkPart) trust() host.Trust {
	if n.frame.onImage() {
		return n.frame.Trust
	}
	return n.system.Trust
}

// bundle adds a file that the host writes at the start, and returns where it does.
func (n *networkPart) bundle(path, reason string) string {
	source := filepath.Join(n.frame.Scratch, filepath.Base(path))
	n.view.generateFrom(source, path, reason)
	return source
}

// coverWith shows source in place of the system's files, for programs that have lost their
// variables. It leaves alone what can be written and lasts, which a package may have to replace.
func (n *networkPart) coverWith(source string, paths []string) (covered bool) {
	if n.frame.onDarwin() {
		return false
	}
	for _, path := range paths {
		m, shown := n.view.showing(path)
		readOnly, ofImage := shown && !m.Writable, !shown && n.frame.onImage() && !n.frame.Root.Building
		if readOnly || ofImage {
			n.view.generateFrom(source, path, "with the sandbox's authorities added")
			covered = true
		}
	}
	return covered
}

func (n *networkPart) trustByVariables() {
	for _, name := range slices.Concat(known.BundleVariables(), n.settings.CABundleEnvVars) {
		n.env.set(name, plan.CABundle)
	}
	if own := n.env.outside["NODE_EXTRA_CA_CERTS"]; own != "" && own == n.plan.BaseBundle {
		return
	}
	// Node has roots of its own, and parses this file at every start.
	n.plan.ExtraBundle = n.bundle(plan.ExtraCABundle, "the authorities that are added to the system's")
	n.env.set("NODE_EXTRA_CA_CERTS", plan.ExtraCABundle)
}

func (n *networkPart) trustInJava(stores []string) {
	if n.frame.onDarwin() {
		return
	}
	p := &n.plan
	p.JavaBundle = n.bundle(plan.JavaTrustStore, "the trusted certificate authorities, for Java")
	for _, store := range stores {
		p.BaseJava = append(p.BaseJava, filepath.Join(n.frame.Root.Source, store))
	}
	n.coverWith(p.JavaBundle, stores)
	n.addJavaOption("-Djavax.net.ssl.trustStore=" + plan.JavaTrustStore)
}

func (n *networkPart) addJavaOption(option string) {
	for _, name := range known.Words(func(t known.Toolchain) string { return t.JavaOptions }) {
		options, _ := n.env.get(name)
		n.env.set(name, strings.TrimSpace(options+" "+option))
	}
}
