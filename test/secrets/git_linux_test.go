package secrets

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

const commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m pushed"

func TestGitPushesWithNoHelperOfTheUsers(t *testing.T) {
	harness.Need(t, "git")
	s := newSite(t)
	s.Handle("/repo.git/", demandToken(fixture.Git(s.World)))
	const search = `cat /proc/[0-9]*/environ
		grep -rh ghp_ ~ /run/asb/bin/git-credential-asb /run/asb/gitconfig /tmp /etc/gitconfig`
	s.Inside("git clone -q $API/repo.git && cd repo && "+commit+" && git push -q && echo done; "+search).
		Has("done", "password=ghp_").
		Lacks(token, "no credential")
	s.Host("git -C ../../repo.git log -1 --format=%s && ! grep -r " + token + " . ~/.local/state").OK().Prints("pushed")
	s.requests()
	s.Inside("git clone -q $OTHER/repo.git other").
		Fails().
		Has("git has no credential for other.test:"+s.port, "hosts: ['other.test:"+s.port+"']")
	if s.sawToken() {
		t.Error("another host got the token")
	}
}

func TestHelperGoesByTheSecretsHosts(t *testing.T) {
	harness.Need(t, "git")
	s := newSite(t)
	fixture.Configure(s.World, `{network: {default_policy: allow, allow: ['2001:db8::1']},
secrets: [{env: TOKEN, hosts: [bitbucket.org, '*.corp.test', 'a.test:8443', 'b.test:443', '[2001:db8::1]']}]}`)
	var script, want strings.Builder
	for address, user := range map[string]string{
		"bitbucket.org": "x-token-auth", "me@bitbucket.org": "me",
		"gitlab.corp.test": "oauth2", "a.test:8443": "x-access-token",
		"b.test": "x-access-token", "[2001:db8::1]:8443": "x-access-token",
		"corp.test": "", "xcorp.test": "", "a.test": "", "b.test:8443": "", "bitbucket.org.test": "",
	} {
		fmt.Fprintf(&script,
			`echo "%s=$(echo 'url=https://%[1]s' | git credential fill | sed -n s/^username=//p)"`+"\n", address)
		fmt.Fprintf(&want, "%s=%s\n", address, user)
	}
	s.Inside(script.String()).Prints(strings.TrimSpace(want.String()))
	s.Inside(`echo url=https://c.test |
		git -c 'credential.helper=!printf "username=u\npassword=own\n"; :' credential fill`).
		OK().
		Has("password=own").
		Lacks("no credential")
}

// gitHub serves a git repository and the API's /user under GitHub's names, and as a company's server.
func gitHub(t *testing.T) (w *harness.World, network string) {
	harness.Need(t, "git", "gh")
	w = harness.New(t)
	certificate, authority := fixture.Certificate(t, "github.com", "api.github.com", "git.test")
	w.Write("~/company.pem", authority)
	mux := http.NewServeMux()
	mux.Handle("/repo.git/", demandToken(fixture.Git(w)))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "token "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, "%s%s", r.Host, r.URL.Path)
	})
	fixture.HTTP(t, "127.0.0.1:443", mux, certificate)
	network = "network: {allow: [git.test], ca_bundle: ~/company.pem, " +
		"hosts: {github.com: 127.0.0.1, api.github.com: 127.0.0.1, git.test: 127.0.0.1}}\n"
	fixture.Configure(w, "%s", network)
	return w, network
}

func TestThePrintedSettingMakesGitAndGhWork(t *testing.T) {
	w, network := gitHub(t)
	w.Write("~/.config/gh/hosts.yml", "github.com: {user: me, oauth_token: "+token+"}\n")
	w.Inside("gh --version; gh nonsense").Fails().Has("gh version").Lacks("no credential")
	_, forGit, _ := strings.Cut(w.Inside("git ls-remote https://github.com/repo.git").Fails().Stderr, "\nsecrets:\n")
	_, setting, _ := strings.Cut(w.Asb("gh", "api", "user").Exits(4).Has("gh has no credential").Stderr, "\nsecrets:\n")
	if setting == "" || !strings.HasPrefix(forGit, setting) {
		t.Fatalf("git advises %q, and gh %q", forGit, setting)
	}
	fixture.Configure(w, "%ssecrets:\n%s", network, setting)
	w.Inside("gh api user && git clone -q https://github.com/repo.git && cd repo && "+commit+
		" && git push -q && gh auth token && env", "--uploads", "allow").
		OK().
		Has("api.github.com/user").
		Lacks(token)
}

func TestGhFindsASecretUnderAnyName(t *testing.T) {
	w, _ := gitHub(t)
	w.Env = append(w.Env, "WORK="+token, "GITHUB_TOKEN="+token)
	w.Inside("gh api user", "--secret", "WORK@api.github.com").OK().Prints("api.github.com/user")
	w.Inside("gh api user", "--secret", "GITHUB_TOKEN@github.com").
		Fails().
		Has("401", "hosts: [github.com, api.github.com]")
	w.Inside("gh api user", "--env", "GITHUB_TOKEN").OK().Prints("api.github.com/user")
	w.Host("git init -q && git remote add origin git@git.test:me/app.git").OK()
	w.Inside("gh api 'repos/{owner}/{repo}'", "--secret", "WORK@git.test").OK().Prints("git.test/api/v3/repos/me/app")
}

func TestCopilotIsWarnedOfATokenThatMissesItsModels(t *testing.T) {
	w := harness.New(t)
	w.Env = append(w.Env, "WORK="+token)
	flags := []string{"--agent", "copilot", "--secret", "WORK@api.github.com"}
	w.Inside("true", flags...).OK().Has("copilot prefers")
	w.Inside("true", append(flags, "--secret", "WORK@*.githubcopilot.com")...).OK().Lacks("copilot prefers")
}
