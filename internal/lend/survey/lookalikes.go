package survey

import (
	"path/filepath"
	"strings"
	"sync"

	"asb/internal/credential"
	"asb/internal/nofollow"
	"asb/internal/rule"
)

// secretStores are the names of files that are there to hold a secret, with * as a wildcard.
var secretStores = sync.OnceValue(func() []string {
	return strings.Fields(`*.env .env-* .env_* .dev.vars .dev.vars.* .netrc _netrc .git-credentials .pgpass .htpasswd
		.pypirc .vault_pass* .vault-token .secrets secrets.yml secrets.yaml secrets.json secrets.toml master.key
		credentials credentials.json client_secret*.json kubeconfig id_rsa id_dsa id_ecdsa id_ed25519 id_*_sk
		*.p12 *.pfx *.ppk *.jks *.keystore *.tfstate *.tfstate.backup`)
})

// mixedFiles are the names of those that hold one only sometimes.
var mixedFiles = sync.OnceValue(func() []string {
	return strings.Fields(`.npmrc .yarnrc .yarnrc.yml .envrc .envrc.* mise.local.toml .my.cnf .s3cfg auth.json
		local.settings.json *.pem *.key *.p8 *.tfvars service-account*.json serviceAccount*.json`)
})

// LooksSecret reports whether name is a Lookalike's.
func LooksSecret(name string) bool {
	return (rule.MatchesName(secretStores(), name) || rule.MatchesName(mixedFiles(), name)) && !isExample(name)
}

// IsSecretStore reports whether the name of a Lookalike is enough to say that it holds a secret.
func IsSecretStore(name string) bool {
	return rule.MatchesName(secretStores(), name) && !isExample(name)
}

// HoldsSecret reports whether the file at path has the name of a .env file or of a secret store, or
// is a Lookalike with a credential in it.
func HoldsSecret(path string) bool {
	name := filepath.Base(path)
	return IsEnvFile(name) || IsSecretStore(name) || (LooksSecret(name) && HoldsCredential(path))
}

// HoldsCredential reports whether a credential is recognised in a file of at most 64 KiB.
func HoldsCredential(path string) bool {
	data, _ := nofollow.ReadFile(path, 64<<10)
	return len(credential.Find(string(data))) > 0
}
