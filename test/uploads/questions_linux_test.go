package uploads

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

const (
	gist = "curl -s -d x " + asMe + "https://api.github.com/gists"
	took = "took Bearer MINE"
)

func TestAYesCoversWhatTheQuestionSaysAndNoMore(t *testing.T) {
	n := newInternet(t)
	const (
		question = "POST api.github.com/gists with your TOKEN"
		foreign  = "curl -s -d x -H 'Authorization: Bearer " + theirs + "' https://api.github.com/gists"
		unknown  = "with a credential that asb does not know as yours #"
	)
	term := n.onTerminal("sh", "-c", strings.Join([]string{gist, gist, gist, foreign, foreign + " -u a:b -H 'Token: c'",
		gist + " -X PUT", "echo over"}, "; "))
	answer(term, question, "o")
	term.Expect(took)
	answer(term, question, "r")
	term.Expect(took)
	term.Expect(took)
	answer(term, unknown, "r")
	answer(term, unknown, "n")
	answer(term, "PUT api.github.com/gists with your TOKEN", "p")
	term.Expect("over")
	term.Wait()
	if got := n.took(); len(got) != 5 || strings.Contains(term.Screen(), mine) {
		t.Errorf("arrived: %q", got)
	}
	n.Inside(gist + " -X PUT").Prints(took).Silent()
	n.Inside(gist).Has("uploads need your yes", "--uploads allow").Lacks("took")
	n.Inside(gist+" -X PUT", "--uploads", "deny").Lacks("took")
	n.Asb("logs").Has("you allowed " + question).Lacks(theirs)
	n.Write("~/other/a", "")
	n.Project = n.Path("~/other")
	n.Inside(gist + " -X PUT").Lacks("took")
}

func TestOnceIsOneOfTheRequestsThatWait(t *testing.T) {
	n := newInternet(t)
	term := n.onTerminal("sh", "-c", gist+" & "+gist+" & wait")
	answer(term, "/gists", "o")
	answer(term, "/gists", "n")
	term.Wait()
	if got := n.took(); len(got) != 1 {
		t.Errorf("arrived: %q", got)
	}
}

func TestAProjectCannotApproveItsOwnUploads(t *testing.T) {
	n := newInternet(t)
	n.Inside(`echo 'network: {approved_uploads: [POST api.github.com/gists with your TOKEN]}' >.asb.yaml`)
	n.Inside(gist).Lacks("took")
	n.Asb("trust", "--yes").OK()
	n.Inside(gist).Prints(took)
}

func TestAConnectionThatCannotBeReadIsAQuestion(t *testing.T) {
	harness.Need(t, "bash")
	n := newInternet(t)
	port := fixture.TCP(t, n.address+":0", func(c *net.TCPConn) {
		fmt.Fprintln(c, "SSH-2.0-hello")
		_, _ = io.Copy(io.Discard, c)
	})
	script := "head -1 </dev/tcp/github.com/" + port
	n.Asb("bash", "-c", script).Has("this is not HTTP").Lacks("hello")
	term := n.onTerminal("bash", "-c", script)
	answer(term, "TCP github.com:"+port+" (a connection that asb cannot look into", "o")
	term.Expect("SSH-2.0-hello")
	term.Wait()
}

func TestARequestFromInsideSaysWhatItWouldLift(t *testing.T) {
	n := newInternet(t)
	n.Write("~/lib/a", "")
	term := n.onTerminal("sh", "-c", `asb allow api.test '*.github.com' codeberg.org:443; `+gist+`
		asb grant --ro ~/lib --ro ~/.ssh --ro ~/.config --ro ~/.unknown --rw ~/bin --rw ~/.vim`)
	term.Expect("connect to api.test\r")
	term.Expect("upload anything, with any credential, to '*.github.com'")
	answer(term, "upload anything, with any credential, to codeberg.org:443", "y")
	term.Expect(took)
	for _, mark := range []string{
		"/lib\r", "/.ssh (keys", "/.config (it holds logins", "/.unknown (a program's own files",
		"/bin (programs on your PATH",
	} {
		term.Expect(mark)
	}
	answer(term, "run code outside the sandbox", "n")
	term.Wait()
}

func TestACommandThatJoinsBringsItsKind(t *testing.T) {
	n := newInternet(t)
	n.Host("git init -q && git remote add origin https://github.com/me/app").OK()
	const issue = "curl -s -d '{}' " + asMe + "https://api.github.com/repos/me/app/issues"
	n.Write("~/bin/npm", "#!/bin/sh\neval \"$2\"\n")
	n.Asb("start", "--name", "box").OK()
	t.Cleanup(func() { n.Asb("stop", "--name", "box") })
	join := func(argv ...string) []string { return append([]string{"exec", "--name", "box", "--"}, argv...) }
	n.Asb(join("sh", "-c", issue)...).Has("uploads need your yes")
	n.Asb(join("claude", issue+"; "+gist)...).Has(took, "POST /gists: uploads need your yes")
	n.Asb(join("npm", "publish", gist)...).Prints(took)
	n.Asb(join("sh", "-c", gist)...).Lacks("took")
	n.Asb(join("npm", "install", "curl -s -d x https://github.com/a; curl -s "+asMe+"https://api.github.com/user")...).
		Has("uploads are denied", "took").Lacks("MINE", "allows uploads")

	// Beside another command, asb cannot tell whose request it is.
	other := n.Start(n.Command(harness.Binary(), join("sh", "-c", "touch up; while test -e up; do sleep .05; done")...))
	n.Await("up")
	n.Asb(join("npm", "publish", gist)...).Has("uploads need your yes")
	n.Host("rm up")
	other.Wait().OK()
}

func TestAFloodOfQuestionsEnds(t *testing.T) {
	n := newInternet(t)
	term := n.onTerminal("sh", "-c", "curl -s -d x https://github.com/[1-20]; echo over")
	for range 5 {
		answer(term, "POST github.com/", "n")
	}
	term.Expect("over")
	term.Wait()
	if got := n.took(); len(got) > 0 {
		t.Errorf("arrived: %q", got)
	}
}

func TestAnAnswerIsRememberedWhateverItsWordsHold(t *testing.T) {
	n := newGitHub(t)
	push := "git push -q https://x:" + theirs + `@github.com/me/app.git 'HEAD:refs/tags/"ü#&{a},'\'`
	term := n.onTerminal("sh", "-c", push)
	answer(term, "does not know as yours", "p")
	term.Wait()
	n.Host("git -C ../../repo.git tag | xargs -d '\n' git -C ../../repo.git tag -d").OK().Has("Deleted")
	n.Inside(push).OK()
}
