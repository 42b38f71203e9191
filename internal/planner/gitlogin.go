package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"asb/guardian/policy"
	"asb/internal/git"
	"asb/internal/host"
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
	printf 'asb: hint: outside the sandbox, add this to ~/.config/asb/config.yaml, ` +
	`and start asb again:\nsecrets:\n  - %s\n' "$3"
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
	case $(git config --get-urlmatch credential.helper "$protocol://$host") in ` +
	`asb | */git-credential-asb) ;; *) exit 0 ;; esac
	setting="{env: GIT_TOKEN, hosts: ['$host']}   # and export GIT_TOKEN"
	[ "$host" = github.com ] && setting='` + githubSecret + `'
	advise git "$host" "$setting"
	echo '# or, if git reaches it over SSH outside, use --ssh-agent' >&2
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

// A forgeLogin hands git and gh the stand-ins of the user's secrets. It sends no secret to a host that
// the user has not named for it.
type forgeLogin struct {
	frame frame
	view  *view
	env   *environment
	notes *notices

	user    host.UserGit
	secrets []policy.Secret
}

// offer takes the host of the project's origin, and the name of the agent if the command is one.
func (l forgeLogin) offer(origin, agent string) {
	script := adviceScript + fmt.Sprintf(helperScript, helperCases(l.secrets))
	l.view.program("git-credential-asb", script, "gives git your secrets' stand-ins")
	l.offerToGH(origin, agent)
	helper := plan.Bin + "/git-credential-asb"
	if l.frame.onDarwin() { // where asb's directory moves
		helper = "asb"
		l.env.pass("GIT_CONFIG_SYSTEM", l.frame.seen(sandboxGitConfig), "asb sets it")
	}
	config := append(git.Config{gitEntry("credential", "helper", helper)}, l.user.Signing...)
	if l.user.Signers != "" {
		file := sshFile(l.frame, l.view, "allowed_signers", l.user.Signers)
		config = append(config, git.Entry{Section: "gpg", Subsection: "ssh", Name: "allowedsignersfile", Value: file})
	}
	l.view.generate(sandboxGitConfig, config.String(), 0o644, "git's credentials and signing")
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

func (l forgeLogin) offerToGH(origin, agent string) {
	secrets := l.secrets
	offer := func(name, value string) {
		if _, set := l.env.get(name); !set {
			l.env.pass(name, value, "it leads gh to your secret")
		}
	}
	public, hasPublic := secretFor(secrets, "api.github.com")
	server, _ := l.env.get("GH_HOST")
	server = cmp.Or(server, l.env.outside["GH_HOST"])
	if !hasPublic {
		server = cmp.Or(server, origin)
	}
	own, hasOwn := secretFor(secrets, server)
	hasOwn = hasOwn && server != "github.com"
	if hasOwn {
		offer("GH_HOST", server)
		offer("GH_ENTERPRISE_TOKEN", own.StandIn)
	}
	_, servesCopilot := secretFor(secrets, "api.githubcopilot.com")
	_, copilotHasOwn := l.env.get("COPILOT_GITHUB_TOKEN")
	if hasPublic && agent == "copilot" && !servesCopilot && !copilotHasOwn {
		l.notes.warn("copilot prefers gh's token to its own login, and "+public.Env+" is not sent to its models",
			"add '*.githubcopilot.com' to that secret's hosts")
	}
	switch {
	case hasPublic && !l.env.chosen("GITHUB_TOKEN"):
		offer("GH_TOKEN", public.StandIn)
	case !hasPublic && !hasOwn && l.user.HasGH && !l.frame.onImage():
		useless := []string{"''"}
		for _, s := range secrets {
			useless = append(useless, text.Quote(s.StandIn))
		}
		script := adviceScript + fmt.Sprintf(ghScript, strings.Join(useless, "|"))
		l.view.program("gh", script, "says how to give gh a token")
	}
}

// originHost returns the host of the project's origin, whether that is a URL or user@host:path.
func originHost(repositories []host.Repository) string {
	if len(repositories) == 0 {
		return ""
	}
	config, _ := git.ParseConfig(repositories[0].Config)
	host, _ := git.SplitRemote(config.Get("remote.origin.url"))
	return host
}
