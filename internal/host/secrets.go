package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// A Secret stays hidden even under a shared parent.
type Secret struct {
	Place
	What string
	Own  bool // asb's, so no setting shows it
}

// secretPaths lists paths in the home by what they hold.
func secretPaths() map[string][]string {
	return map[string][]string{
		"keys": {
			".ssh",
			".gnupg",
			".password-store",
			".local/share/keyrings",
			".local/share/kwalletd",
			".pki",
			"Library/Keychains",
		},
		"credentials": {
			".aws",
			".azure",
			".config/gcloud",
			".kube",
			".netrc",
			".docker/config.json",
			".git-credentials",
			".config/git/credentials",
			".config/gh",
			".pgpass",
			".vault-token",
			".terraform.d/credentials.tfrc.json",
		},
		"shell history": {
			".bash_history",
			".zsh_history",
			".zhistory",
			".sh_history",
			".local/share/fish/fish_history",
			".local/share/atuin",
			".python_history",
			".node_repl_history",
			".psql_history",
			".mysql_history",
		},
	}
}

func (g *gatherer) addSecret(path, what string, own bool) {
	if !filepath.IsAbs(path) || slices.ContainsFunc(g.Secrets, func(s Secret) bool { return s.Path == path }) {
		return
	}
	place := g.read.Place(path)
	if !fspath.Within(g.User.RealHome.Path, place.Path) && place.Path != os.DevNull {
		g.Secrets = append(g.Secrets, Secret{place, what, own})
	}
}

func (g *gatherer) secrets() error {
	add := g.addSecret
	add(string(g.State), "asb's state", true)
	if dir, err := os.UserConfigDir(); err == nil {
		add(filepath.Join(dir, "asb"), "asb's settings", true)
	}
	for what, paths := range secretPaths() {
		for _, path := range paths {
			add(filepath.Join(g.User.Home, path), what, false)
			add(g.read.InHome(path), what, false)
		}
	}
	for _, t := range known.All() {
		for path := range strings.FieldsSeq(t.Credentials) {
			add(filepath.Join(g.User.Home, path), "credentials", false)
			add(tool.RealPath(g.read, t, path), "credentials", false)
		}
	}
	for _, variable := range []string{"GNUPGHOME", "HISTFILE", "KUBECONFIG", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "NETRC"} {
		for _, path := range filepath.SplitList(g.Env[variable]) {
			add(path, "$"+variable, false)
		}
	}
	if g.User.UID == 0 { // for anyone else, their permissions hide them
		keys, _ := filepath.Glob("/etc/ssh/*_key")
		for _, path := range append(keys, "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/krb5.keytab") {
			if fspath.Exists(path) {
				add(path, "the system's keys and passwords", false)
			}
		}
	}
	for _, path := range g.settings.Files {
		g.Configs = append(g.Configs, g.read.Place(path))
	}
	return nil
}

// SecretAt returns the secret that path is, or lies in.
func (f Facts) SecretAt(path string) (Secret, bool) {
	for _, secret := range f.Secrets {
		if fspath.Within(path, secret.Path) {
			return secret, true
		}
	}
	return Secret{}, false
}

func (g *gatherer) isSecret(path string) bool {
	_, secret := g.SecretAt(path)
	return secret
}
