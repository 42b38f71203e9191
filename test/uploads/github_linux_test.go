package uploads

import (
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

func newGitHub(t *testing.T) *internet {
	harness.Need(t, "gh", "git-lfs")
	n := newInternet(t)
	n.mockGitHub()
	return n
}

const (
	commit    = "git commit -q --allow-empty -m work; "
	commitLFS = "git lfs install --local; git lfs track '*.bin'; echo large >a.bin; git add .; git commit -qm lfs; "
)

// mutations returns what has arrived as GraphQL's.
func (n *internet) mutations() string {
	return strings.Join(slices.DeleteFunc(n.took(), func(s string) bool { return strings.Contains(s, " ") }), " ")
}

func TestAnAgentDoesADaysWorkOnGitHubUnasked(t *testing.T) {
	n := newGitHub(t)
	n.agent(`git fetch -q; git switch -qc topic; ` + commitLFS + `git push -qu origin topic; ` + commit + `git push -qf
		gh issue create -t Title -b Body; gh issue comment 1 -b Seen; gh issue close 1
		gh pr create -t Title -b Body -H topic; gh pr comment 1 -b Done; gh pr review 1 -c -b Fine; gh pr close 1
		gh api repos/me/app/issues/1/comments -f body=More
		git clone -qb topic https://github.com/me/app.git /tmp/again; cd /tmp/again
		git lfs install --local; git lfs pull; cat a.bin`).OK().Has("large").Lacks("blocked")
	const want = "createIssue addComment closeIssue createPullRequest addComment addPullRequestReview closePullRequest"
	if got := n.mutations(); got != want {
		t.Errorf("the API got %s", got)
	}
	n.Host("git -C ../../repo.git log -1 --format=%s topic").Prints("work")
}

func TestEveryOtherWriteToGitHubNeedsAYes(t *testing.T) {
	n := newGitHub(t)
	n.Host("git -C ../../repo.git branch old; git -C ../../repo.git config receive.advertisePushOptions true").OK()
	before := n.Host("git -C ../../repo.git show-ref").OK().Stdout
	script := commit + "git tag -f v1; " + refused(`
		git push -q origin main
		git push -q origin v1
		git push -q origin :old
		git push -q origin HEAD:refs/heads/a HEAD:refs/notes/b
		git push -q -o merge_request.auto_merge origin HEAD:a
		git push -q https://github.com/me/other.git HEAD:refs/heads/a
		git push -q https://x:`+theirs+`@github.com/me/app.git HEAD:refs/heads/a
		gh pr merge 1 --merge
		gh pr review 1 --approve
		gh issue create -R them/other -t Title -b Body
		gh issue comment -R them/other 1 -b Body
		GH_TOKEN=`+theirs+` gh issue comment 1 -b Body
		gh repo create new --public
		gh gist create README
		gh release create v2 -n Notes
		gh api -X POST repos/me/app/actions/workflows/ci.yml/dispatches
		gh api user/keys -f key=x
		gh api -X PUT repos/me/app/contents/README -f content=eA==`)
	n.agent(script).OK().Lacks("PASSED").Has("--uploads allow")
	if got := n.mutations(); got != "" {
		t.Errorf("the API got %s", got)
	}
	n.Host("git -C ../../repo.git show-ref").Prints(strings.TrimSpace(before))
	n.Asb("logs", "--blocked").Has("main, the default branch", "refs/tags/v1", "deletion of refs/heads/old",
		"mergePullRequest in github.com/me/app", "that approves", "createIssue in github.com/them/other",
		"POST /gists", "POST /user/keys", "createRepository", "/releases")
	n.agent(commit+"git push -q origin main; gh pr merge 1 --merge", "--uploads", "allow").OK()
}

func TestAnIdIsLearntOnlyFromTheFieldThatHoldsIt(t *testing.T) {
	n := newGitHub(t)
	const comment = `gh api graphql -f query='mutation { addComment(input: {subjectId: "%", body: "b"}) { x } }'`
	query := func(fields string) string {
		return `gh api graphql -f query='{ repository(owner: "me", name: "app") { ` + fields + ` } }'; `
	}
	on := func(id string) string { return strings.Replace(comment, "%", id, 1) }
	n.agent(query("issue { id: body }") + query("forkedFrom { issue { id } }") +
		refused(on("Issue of them/other")+"\n"+on("Issue of me/app")) +
		query("a: issue { b: id }") + on("Issue of me/app")).OK().Lacks("PASSED")
	if got := n.mutations(); got != "addComment" {
		t.Errorf("the API got %s", got)
	}
}

func TestOnlyAnAgentAndATypedCommandSendUnasked(t *testing.T) {
	n := newGitHub(t)
	const push = "git push -q origin HEAD:refs/heads/a"
	n.Inside(push).Fails().Has("uploads need your yes", "a push to a")
	n.Inside("gh pr list --json number; git fetch -q").OK()
	n.agent(push).OK()
	n.Host(commitLFS).OK()
	n.Asb("git", "push", "-q", "origin", "main").OK().Lacks("blocked")
	if got := strings.Join(n.took(), "\n"); !strings.Contains(got, "PUT github-cloud") {
		t.Errorf("no object was stored: %q", got)
	}
	n.Asb("gh", "pr", "merge", "1", "--merge").OK()
}

func TestARemoteThatASandboxWroteCountsOnceAccepted(t *testing.T) {
	n := newGitHub(t)
	const push = "git push -q https://github.com/me/other HEAD:refs/heads/a"
	n.agent("git remote add other https://github.com/me/other; " + push).Fails().Has("--push-to github.com/me/other")
	n.agent(push).Fails()
	n.agent(push, "--push-to", "GitHub.com/Me/Other.git").OK()
	n.Asb("accept", "--yes").OK()
	n.agent(push + "2").OK()
}

func TestTheRemotesOfARepositoryThatASandboxMadeNeedTrust(t *testing.T) {
	n := newGitHub(t)
	n.Host("mkdir ~/made").OK()
	n.Project = n.Path("~/made")
	n.Inside("git clone -q https://github.com/me/app.git .").OK()
	const push = "git push -q origin HEAD:refs/heads/"
	n.agent(push + "a").Fails().Has("not one of the project's accepted remotes")
	term := n.onTerminal("claude", push+"a && "+push+"b && echo both went")
	answer(term, "POST github.com/me/app.git/git-receive-pack (a push to a) with your TOKEN", "t")
	term.Expect("both went")
	term.Wait()
	n.agent(push + "c").OK()
	n.agent(commit + push + "main").Fails()
}

func TestRemotesAreKnownInEveryForm(t *testing.T) {
	n := newInternet(t)
	n.Host(`git init -q; git config --global url.https://github.com/.insteadOf hub:
		git remote add a git@github.com:Me/A.git; git remote add b ssh://git@ssh.github.com:443/me/b
		git remote add c hub:me/c; git remote add d https://me@gitlab.com/group/sub/d.git/
		git remote add local ../me/e; git remote set-url --push local https://codeberg.org:8443/me/f`).OK()
	n.Asb("exec", "--dry-run", "--", "true").OK().Lacks("me/e").
		Has("github.com/me/a", "github.com/me/b", "github.com/me/c", "gitlab.com/group/sub/d", "codeberg.org/me/f")
}

func TestLFSWorksOverAnSSHRemote(t *testing.T) {
	harness.Need(t, "ssh-agent")
	n := newGitHub(t)
	// This is what git-lfs-authenticate answers there.
	n.Write("ssh", `#!/bin/sh
		echo '{"href": "https://lfs.github.com/me/app", "header": {"Authorization": "RemoteAuth for-one-hour"}}'`)
	n.Host("git remote set-url origin git@github.com:me/app.git").OK()
	n.Write("push", "#!/bin/sh\nset -e; export GIT_SSH=$PWD/ssh\n"+commitLFS+"git lfs push origin main")
	n.Host("ssh-agent asb exec --ssh-agent -- claude ./push").OK()
	const fetch = "rm -r .git/lfs/objects; GIT_SSH=$PWD/ssh git lfs fetch && cat .git/lfs/objects/*/*/*"
	n.Inside(fetch, "--uploads", "deny").OK().Has("large")
}

func TestATicketIsGoodForItsOwnRequestAlone(t *testing.T) {
	n := newGitHub(t)
	const (
		batch  = `curl -fs -u x:$TOKEN -d '{"operation": "upload", "objects": [{"oid": "1", "size": 1}]}' `
		put    = "curl -fs -X PUT -d x https://github-cloud.s3.amazonaws.com/alambic/"
		signed = " -H 'Authorization: AWS4-HMAC-SHA256 for-one-object'"
	)
	n.agent(refused(put+"1?actor_id=1"+signed+"\n"+batch+"https://github.com/me/other.git/info/lfs/objects/batch") +
		batch + "https://github.com/me/app.git/info/lfs/objects/batch\n" +
		refused(put+"2?actor_id=1"+signed+"\n"+put+"1?actor_id=1 -H 'Authorization: AWS4-HMAC-SHA256 theirs'") +
		put + "1?actor_id=1" + signed).OK().Lacks("PASSED")
}
