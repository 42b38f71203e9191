package uploads

import (
	"encoding/json"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// giteaDir is where the tests see ASB_TEST_GITEA, whose parents their user may be unable to enter.
func giteaDir() string { return filepath.Join(filepath.Dir(harness.Binary()), "..", "gitea") }

func mountGitea() error {
	source := os.Getenv("ASB_TEST_GITEA")
	if source == "" {
		return nil
	}
	if err := os.Mkdir(giteaDir(), 0o755); err != nil {
		return err
	}
	return unix.Mount(source, giteaDir(), "", unix.MS_BIND, "")
}

const giteaAPI = "https://codeberg.org/api/v1/"

// newGitea starts a real Gitea under Codeberg's name. The user has the repositories app, which is the
// project, and other. It returns the token of a second account.
func newGitea(t *testing.T) (n *internet, stranger string) {
	if os.Getenv("ASB_TEST_GITEA") == "" {
		t.Skip("make test-gitea runs this")
	}
	harness.Need(t, "git-lfs")
	n = newInternet(t)
	server := harness.New(t)
	address := "127.0.0.1:" + fixture.FreePort(t)
	server.Write("app.ini", `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = `+strings.TrimPrefix(address, "127.0.0.1:")+`
ROOT_URL = https://codeberg.org/
LOCAL_ROOT_URL = http://`+address+`/
LFS_START_SERVER = true
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[log]
LEVEL = error
`)
	gitea := filepath.Join(giteaDir(), "bin/gitea") + " -w " + server.Project + " -c " + server.Path("app.ini") + " "
	server.Host(gitea + "migrate").OK()
	tokens := map[string]string{}
	for _, user := range []string{"me", "them"} {
		server.Host(gitea + "admin user create --random-password --must-change-password=false --username " + user +
			" --email " + user + "@example.com").OK()
		made := server.Host(gitea + "admin user generate-access-token --raw -u " + user).OK()
		tokens[user] = strings.TrimSpace(made.Stdout)
	}
	server.Start(server.Command("sh", "-c", "exec "+gitea+"web"))
	fixture.AwaitPort(t, address)
	n.Handle("codeberg.org/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
	n.Env = append(n.Env, "TOKEN="+tokens["me"])
	n.Host(`set -e; for name in app other; do curl -fsS ` + asMe + `http://` + address + `/api/v1/user/repos \
			--json '{"name": "'$name'", "auto_init": true, "default_branch": "trunk", "private": '$(
			[ $name = app ] && echo true || echo false)'}'; done
		git clone -q http://me:$TOKEN@` + address + `/me/app.git .
		git remote set-url origin https://codeberg.org/me/app.git`).OK()
	return n, tokens["them"]
}

func TestGitea(t *testing.T) {
	n, stranger := newGitea(t)
	const call = "curl -fsS -o /dev/null " + asMe + giteaAPI
	state := func() string {
		return n.agent("for r in app other; do git ls-remote https://codeberg.org/me/$r.git; done; " +
			"for p in user/repos user/keys repos/me/other/issues repos/me/app/releases users/them/repos; do " +
			"curl -fsS " + asMe + giteaAPI + `$p | grep -o '"id":[0-9]*' || :; done`).OK().Stdout
	}

	// A day's work. The random file makes git probe, and then send in chunks.
	n.agent(`git pull -q; git switch -qc topic; head -c 3000000 /dev/urandom >random; `+commitLFS+`
		git push -qu origin topic; git commit -q --amend -m reworded; git push -qf
		`+call+`repos/me/app/issues --json '{"title": "An issue"}'
		`+call+`repos/me/app/pulls --json '{"title": "A change", "head": "topic", "base": "trunk"}'
		`+call+`repos/me/app/issues/2/comments --json '{"body": "A comment"}'
		`+call+`repos/me/app/pulls/2/reviews --json '{"body": "A review", "event": "COMMENT"}'
		`+call+`repos/me/app/issues/1 -X PATCH --json '{"state": "closed"}'
		git clone -q --depth 1 -b topic https://codeberg.org/me/app.git /tmp/again; cd /tmp/again
		git lfs install --local; git lfs pull; cat a.bin; `+commit+`git push -q origin HEAD:from-shallow
		curl -fsS `+asMe+giteaAPI+`repos/me/app/issues/2/comments`).
		OK().Has("large", "A comment").Lacks("blocked")

	before := state()
	writes := `
		git push -q origin HEAD:refs/heads/trunk
		git push -q origin v1
		git push -q origin :from-shallow
		git push -q origin HEAD:refs/for/trunk/agit
		git push -q -o repo.private=false origin HEAD:refs/heads/public
		git push -q --no-verify https://codeberg.org/me/other.git HEAD:refs/heads/a
		git lfs push --all https://codeberg.org/me/other.git
		` + call + `repos/me/other/issues --json '{"title": "Elsewhere"}'
		` + call + `repos/me/app/releases --json '{"tag_name": "v2"}'
		` + call + `repos/me/app/contents/new --json '{"content": "eA=="}'
		` + call + `user/repos --json '{"name": "new"}'
		curl -fsS -o /dev/null -H 'Authorization: token ` + stranger + `' ` +
		giteaAPI + `user/repos --json '{"name": "a"}'`
	n.agent("git tag v1; " + refused(writes+"\n"+call+`repos/me/app/pulls/2/merge --json '{"Do": "merge"}'`)).
		OK().Lacks("PASSED")
	if after := state(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}

	term := n.onTerminal("claude", "git push -q origin topic:trunk && echo it went")
	answer(term, "codeberg.org/me/app.git/git-receive-pack (a push to trunk, the default branch) with your TOKEN", "o")
	term.Expect("it went")
	term.Wait()
	// The control: the server takes each of them.
	n.agent(commit+writes, "--uploads", "allow").OK()

	n.checkCallsAgainstGiteasDocument()
}

// checkCallsAgainstGiteasDocument sends every write in Gitea's own description of its API to the
// project's repository, and checks which of them pass.
func (n *internet) checkCallsAgainstGiteasDocument() {
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	swagger := n.agent("curl -fsS https://codeberg.org/swagger.v1.json").OK().Stdout
	harness.Must(n.T, json.Unmarshal([]byte(swagger), &document))
	var script strings.Builder
	for path, operations := range document.Paths {
		parts := strings.Split(strings.Replace(path[1:], "{owner}/{repo}", "me/app", 1), "/")
		for i, part := range parts {
			if strings.Contains(part, "{") {
				parts[i] = "999"
			}
		}
		for method, operation := range operations {
			if method = strings.ToUpper(method); method != http.MethodGet {
				script.WriteString("curl -s --json '{}' " + asMe + "-X " + method + " " + giteaAPI +
					strings.Join(parts, "/") + " | grep -q '^asb: ' || echo " + operation.OperationID + "\n")
			}
		}
	}
	n.Write("calls", script.String())
	got := slices.Sorted(strings.FieldsSeq(n.agent(". ./calls").Stdout))
	want := strings.Fields(`issueAddLabel issueCreateComment issueCreateIssue issueEditComment issueEditIssue
		issuePostCommentReaction issuePostIssueReaction repoCreatePullRequest repoCreatePullReview
		repoCreatePullReviewRequests repoEditPullRequest`)
	if calls := strings.Count(script.String(), "\n"); calls < 200 || !slices.Equal(got, want) {
		n.T.Errorf("of %d calls, these passed: %s", calls, got)
	}
}
