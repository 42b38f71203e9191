package planner

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"asb/guardian/policy"
	"asb/internal/git"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/text"
)

// sandboxGitConfig has the settings that hold for one sandbox, and so cannot be in the home.
const sandboxGitConfig = plan.Inside + "/gitconfig"

const githubSecret = "{env: GITHUB_TOKEN, hosts: [github.com, api.github.com], command: [gh, auth, token]}"

// adviceScript defines the function that prints a setting to paste.
const adviceScript = `#!/bin/sh
advise() {
	printf 'asb: %s has no credential for %s in this sandbox\n' "$1" "$2"
	printf 'asb: hint: outside the sandbox, add this to ~/.config/asb/config.yaml, and start asb again:\nsecrets:\n  - %s\n' "$3"
} >&2
`

// helperScript is git's credential helper. It takes the cases that choose a stand-in. With none for
// the host it gives advice, unless git has another helper to ask after it.
const helperScript = `[ "$1" = get ] || exit 0
while IFS= read -r line; do
	case $line in protocol=*) protocol=${line#*=} ;; host=*) host=${line#*=} ;; username=*) user=${line#*=} ;; esac
done
case $protocol in https) at=$host:443 ;; http) at=$host:80 ;; *) exit 0 ;; esac
case $host in *:*[0-9]) at=$host ;; esac
case $at in
%s*)
	case $(git config --get-urlmatch credential.helper "$protocol://$host") in asb | */git-credential-asb) ;; *) exit 0 ;; esac
	setting="{env: GIT_TOKEN, hosts: ['$host']}   # and export GIT_TOKEN"
	[ "$host" = github.com ] && setting='` + githubSecret + `'
	advise git "$host" "$setting"
	exit 0 ;;
esac
case $host in bitbucket.org) usual=x-token-auth ;; *gitlab*) usual=oauth2 ;; *) usual=x-access-token ;; esac
echo "username=${user:-$usual}"
printf 'password=%%s\n' "$password"
`

// ghScript runs the next gh on PATH. It takes the tokens that cannot work, as cases. Status 4 is
// gh's own for a missing login.
const ghScript = `IFS=:
for dir in $PATH; do [ -x "$dir/gh" ] && ! [ "$dir/gh" -ef "$0" ] && gh=$dir/gh && break; done
[ "$gh" ] || { echo 'gh: not found' >&2; exit 127; }
[ -s "${GH_CONFIG_DIR:-${XDG_CONFIG_HOME:-$HOME/.config}/gh}/hosts.yml" ] && exec "$gh" "$@"
token=${GH_TOKEN:-$GITHUB_TOKEN}
case $token in %s) ;; *) exec "$gh" "$@" ;; esac
"$gh" "$@" && exit
status=$?
if [ $status = 4 ] || [ "$1" = auth ] || [ "$token" ]; then advise gh api.github.com '` + githubSecret + `'; fi
exit $status
`

// gitLogin hands git and gh the stand-ins of the user's secrets. It sends no secret to a host that
// the user has not named for it.
func (b *builder) gitLogin() error {
	if b.Root.Building {
		return nil
	}
	secrets := b.Network.Secrets[:len(b.settings.Secrets)] // the user's own come first
	b.program(
		"git-credential-asb",
		adviceScript+fmt.Sprintf(helperScript, helperCases(secrets)),
		"gives git your secrets' stand-ins",
	)
	b.ghLogin(secrets)
	helper := plan.Bin + "/git-credential-asb"
	if b.Platform == plan.Darwin { // where asb's directory moves
		helper = "asb"
		b.pass("GIT_CONFIG_SYSTEM", b.sshPath(sandboxGitConfig), "asb sets it")
	}
	config := append(git.Config{gitEntry("credential", "helper", helper)}, b.facts.UserGit.Signing...)
	if signers := b.facts.UserGit.Signers; signers != "" {
		config = append(
			config,
			git.Entry{
				Section:    "gpg",
				Subsection: "ssh",
				Name:       "allowedsignersfile",
				Value:      b.sshFile("allowed_signers", signers),
			},
		)
	}
	b.Files = append(
		b.Files,
		plan.File{
			Path:    sandboxGitConfig,
			Content: config.String(),
			Mode:    0o644,
			Reason:  "git's credentials and signing",
		},
	)
	return nil
}

// helperCases returns a case of the shell's, on HOST:PORT, for each host of each secret.
func helperCases(secrets []policy.Secret) string {
	var cases strings.Builder
	for _, s := range secrets {
		for _, h := range s.Hosts {
			port := "*"
			if h.Port != 0 {
				port = fmt.Sprint(h.Port)
			}
			h.Port = 0
			name, wildcard := strings.CutPrefix(h.String(), "*")
			if h.Prefix.Addr().Is6() {
				name = "[" + name + "]"
			}
			name = text.Quote(name)
			if wildcard {
				name = "*" + name
			}
			fmt.Fprintf(&cases, "%s:%s) password=%s ;;\n", name, port, text.Quote(s.StandIn))
		}
	}
	return cases.String()
}

func secretFor(secrets []policy.Secret, name string) (policy.Secret, bool) {
	dest, err := rule.ParseDest(name, 443)
	for _, s := range secrets {
		if err == nil && slices.ContainsFunc(s.Hosts, func(h rule.Host) bool { return h.Matches(dest) }) {
			return s, true
		}
	}
	return policy.Secret{}, false
}

func (b *builder) ghLogin(secrets []policy.Secret) {
	offer := func(name, value string) {
		if _, set := b.Getenv(name); !set {
			b.pass(name, value, "it leads gh to your secret")
		}
	}
	public, hasPublic := secretFor(secrets, "api.github.com")
	server, _ := b.Getenv("GH_HOST")
	server = cmp.Or(server, b.facts.Env["GH_HOST"])
	if !hasPublic {
		server = cmp.Or(server, b.originHost())
	}
	own, hasOwn := secretFor(secrets, server)
	hasOwn = hasOwn && server != "github.com"
	if hasOwn {
		offer("GH_HOST", server)
		offer("GH_ENTERPRISE_TOKEN", own.StandIn)
	}
	_, servesCopilot := secretFor(secrets, "api.githubcopilot.com")
	_, copilotHasOwn := b.Getenv("COPILOT_GITHUB_TOKEN")
	if hasPublic && b.Agent.Name == "copilot" && !servesCopilot && !copilotHasOwn {
		b.warn(
			"copilot prefers gh's token to its own login, and "+public.Env+" is not sent to its models",
			"add '*.githubcopilot.com' to that secret's hosts",
		)
	}
	switch {
	case hasPublic && !b.chosen("GITHUB_TOKEN"):
		offer("GH_TOKEN", public.StandIn)
	case !hasPublic && !hasOwn && b.facts.UserGit.HasGH && b.Root.Source == "":
		useless := []string{"''"}
		for _, s := range secrets {
			useless = append(useless, text.Quote(s.StandIn))
		}
		b.program("gh", adviceScript+fmt.Sprintf(ghScript, strings.Join(useless, "|")), "says how to give gh a token")
	}
}

// originHost returns the host of the project's origin, whether that is a URL or user@host:path.
func (b *builder) originHost() string {
	if len(b.facts.Repositories) == 0 {
		return ""
	}
	config, _ := git.ParseConfig(b.facts.Repositories[0].Config)
	origin := config.Get("remote.origin.url")
	if !strings.Contains(origin, "://") {
		origin = "ssh://" + strings.Replace(origin, ":", "/", 1)
	}
	u, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return u.Hostname()
}
