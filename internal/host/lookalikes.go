package host

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"asb/internal/lend/sight"
	"asb/internal/rule"
	"asb/internal/text"
)

// maxLookalikes bounds the files whose content is read at one start.
const maxLookalikes = 50

// A lookalike is a kind of file that often holds a secret. Commands that work today may need it, so
// it is named and not hidden.
type lookalike struct {
	names   []string // with * as a wildcard
	content bool     // only if a credential is found in it
}

var lookalikes = sync.OnceValue(func() []lookalike {
	return []lookalike{
		{
			strings.Fields(
				`*.env .env-* .env_* .dev.vars .dev.vars.* .netrc _netrc .git-credentials .pgpass .htpasswd .pypirc .vault_pass* .vault-token
			.secrets secrets.yml secrets.yaml secrets.json secrets.toml master.key credentials credentials.json client_secret*.json kubeconfig
			id_rsa id_dsa id_ecdsa id_ed25519 id_*_sk *.p12 *.pfx *.ppk *.jks *.keystore *.tfstate *.tfstate.backup`,
			),
			false,
		},
		{
			strings.Fields(
				`.npmrc .yarnrc .yarnrc.yml .envrc .envrc.* mise.local.toml .my.cnf .s3cfg auth.json local.settings.json
			*.pem *.key *.p8 *.tfvars service-account*.json serviceAccount*.json`,
			),
			true,
		},
	}
})

func lookalikeOf(name string) (lookalike, bool) {
	for _, kind := range lookalikes() {
		if rule.MatchesName(kind.names, name) && !isExample(name) {
			return kind, true
		}
	}
	return lookalike{}, false
}

// nameLookalikes names, once each, the untracked files that look like secrets and are in view. It
// comes after everything that hides.
func (g *gatherer) nameLookalikes() error {
	var names, patterns []string
	read := 0
	for _, path := range g.lookalikes {
		if slices.Contains(g.memory.Told, "secret "+path) || g.withheld(path) || g.Shown(path) {
			continue
		}
		if kind, _ := lookalikeOf(filepath.Base(path)); kind.content {
			read++
			if read > maxLookalikes || !sight.HoldsCredential(path) {
				continue
			}
		}
		g.learn(&g.memory.Told, "secret "+path)
		if id, _ := g.indexed(path); id == nil && g.read.Place(path).Mode.IsRegular() {
			names, patterns = append(names, g.relative(path)), append(patterns, rule.QuotePath(path))
		}
	}
	if len(names) > 0 {
		g.warn(
			"these look like secrets, and the sandbox can read them: "+text.Some(names),
			"to hide them all from now on: asb block-path "+text.Command(patterns),
		)
	}
	return nil
}
