package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// A Secret stays hidden even under a shared parent.
type Secret struct {
	Place
	What string
	Own  bool // asb's, so no setting shows it
}

// secretPaths lists paths in the home by what they hold. A + stands for a space.
func secretPaths() map[string]string {
	return map[string]string{
		"keys": `.ssh .gnupg .pki .age .config/age .config/sops .minisign .sigstore .config/Yubico .yubico
			.local/share/keyrings .gnome2/keyrings .local/share/kwalletd Library/Keychains
			Library/Application+Support/sops`,
		"passwords": `.password-store .passage .config/gopass .local/share/gopass .config/op .op .config/1Password
			.1password .config/Bitwarden .config/Bitwarden+CLI .config/rbw .local/share/rbw .config/keepassxc .lpass
			Library/Application+Support/1Password Library/Application+Support/Bitwarden
			Library/Application+Support/Bitwarden+CLI`,
		"credentials": `.aws .azure .config/gcloud .boto .s3cfg .kube .oci .aliyun .config/doctl .config/hcloud
			.config/scw .config/linode-cli .config/openstack .config/rclone .cloudflared .wrangler/config
			.config/.wrangler .fly/config.yml .config/netlify .local/share/com.vercel.cli .config/configstore
			.config/stripe .doppler .infisical .databrickscfg .snowflake .pulumi/credentials.json .terraformrc
			.terraform.d/credentials.tfrc.json .vault-token .netrc .authinfo .pgpass .my.cnf .mylogin.cnf
			.docker/config.json .config/containers/auth.json .config/helm/registry .git-credentials
			.config/git/credentials .config/gh .config/hub .config/glab-cli .config/tea .config/github-copilot
			.cache/huggingface/token .cache/huggingface/stored_tokens .kaggle .sentryclirc`,
		"a browser's logins": `.mozilla .config/mozilla .librewolf .zen .thunderbird .config/google-chrome
			.config/google-chrome-beta .config/google-chrome-unstable .config/chromium .config/BraveSoftware
			.config/microsoft-edge .config/vivaldi .config/opera .local/share/qutebrowser .local/share/epiphany
			snap/firefox snap/chromium snap/brave .var/app
			Library/Cookies Library/Safari Library/Application+Support/Firefox Library/Application+Support/Arc
			Library/Application+Support/Google/Chrome Library/Application+Support/Chromium
			Library/Application+Support/BraveSoftware Library/Application+Support/Microsoft+Edge`,
		"a program's logins": `.config/Slack .config/discord .config/Signal .config/Code/User/globalStorage
			.config/Cursor/User/globalStorage`,
		"shell history": `.bash_history .zsh_history .zhistory .sh_history .local/share/fish/fish_history
			.local/share/atuin .python_history .node_repl_history .psql_history .mysql_history`,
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
		for path := range strings.FieldsSeq(paths) {
			if strings.HasPrefix(path, "Library/") && g.Platform != plan.Darwin {
				continue
			}
			path = strings.ReplaceAll(path, "+", " ")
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
	const variables = `GNUPGHOME HISTFILE KUBECONFIG AWS_SHARED_CREDENTIALS_FILE CLOUDSDK_CONFIG AZURE_CONFIG_DIR NETRC
		PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE GH_CONFIG_DIR RCLONE_CONFIG PGPASSFILE`
	for variable := range strings.FieldsSeq(variables) {
		for _, path := range filepath.SplitList(g.Env[variable]) {
			add(path, "$"+variable, false)
		}
	}
	if g.User.UID == 0 { // for anyone else, their permissions hide them
		keys, _ := filepath.Glob("/etc/ssh/*_key")
		const others = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/pki/tls/private
			/etc/krb5.keytab`
		for _, path := range append(keys, strings.Fields(others)...) {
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
