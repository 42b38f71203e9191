package live

import (
	"strings"
	"testing"

	"asb/test/harness"
)

func TestExecInsideStaysInTheSandbox(t *testing.T) {
	w := world(t)
	w.Write("plain", "echo no first line $1")
	w.Host("chmod +x plain; touch data").OK()
	inside := func(script string) string { return `echo here >$TMPDIR/mark; ` + script }
	w.Env = append(w.Env, "ASB_NAME=box")
	for script, want := range map[string]string{
		`asb exec -- sh -c 'echo $ASB_SANDBOX'`: "box", "asb cat ${TMPDIR-}/mark": "here",
		"asb exec -q ./plain -x": "no first line -x", "echo piped | asb exec cat": "piped",
	} {
		w.Inside(inside(script), "--env", "TMPDIR=/tmp").OK().Prints(want).Silent()
	}
	for script, status := range map[string]int{
		"asb sh -c": 125, "asb exec sh -c 'exit 3'": 3, "asb absent": 127, "asb ./data": 126,
		"asb exec --no-network touch ran": 125,
	} {
		w.Inside(inside(script), "--env", "TMPDIR=/tmp").Exits(status)
	}
	if w.Exists("ran") {
		t.Error("a command ran without the protection that was asked for")
	}
}

func TestAsbInsideAnswersForThisSandboxAlone(t *testing.T) {
	w := world(t)
	w.Write(".env", "TOKEN=1")
	start(w, "web", pinSite).OK()
	in := func(script string) harness.Result { return w.Inside(script, "--name", "web") }
	in("asb why site.test").Exits(1).Has("denied", "asb allow site.test")
	w.Asb("allow", "site.test").OK()
	in("asb why site.test").OK().Has("allowed").Lacks("config.yaml")
	in("asb why .env").Exits(1).Has("hidden", "asb grant --show .env")
	in("asb why . && asb why '$PATH'").OK().Has("writable", "passed")
	in("asb status").OK().Has("web", "landlock")
	in("asb status --json --name web").OK().Has(`"running": true`)

	w.Inside("curl -fs theirs.test", "--name", "other").Fails()
	in("curl -fs ours.test; curl -fs " + site(t)).OK()
	w.Asb("logs").OK().Has("theirs.test")
	in("asb logs").OK().Has("ours.test", "site.test").Lacks("theirs.test")
	in("asb logs --blocked --summary").OK().Has("ours.test").Lacks("site.test")
	start(w, "other").OK()
	for _, verb := range []string{"status", "logs", "grant --allow a.test"} {
		running, absent := in("asb "+verb+" --name other").Exits(125), in("asb "+verb+" --name nosuch").Exits(125)
		if running.Stderr != strings.ReplaceAll(absent.Stderr, "nosuch", "other") {
			t.Errorf("asb %s tells which sandboxes run: %s", verb, running.Stderr)
		}
	}
	w.Asb("stop", "--name", "web").OK()
	w.Inside("asb logs --json", "--name", "web").OK().Prints("") // another sandbox, though with the same name
}

func TestAsbInsideTellsNothingOfPathsOutOfReach(t *testing.T) {
	w := world(t)
	w.Write("~/there/file", "")
	w.Write("~/.ssh/there", "")
	w.Host("ln -s " + w.Project + " ~/there/link").OK()
	ask := func(name string) string {
		r := w.Inside(
			strings.ReplaceAll(
				"for p in ~/@ ~/@/file ~/@/link ~/@/file/x ~/.ssh/@; do asb why $p; asb grant --rw $p; done 2>&1; true",
				"@",
				name,
			),
			"--name",
			"box",
		)
		return strings.ReplaceAll(r.OK().Has("hidden", "no terminal").Stdout, "/"+name, "/@")
	}
	if there, absent := ask("there"), ask("absent"); there != absent {
		t.Errorf("what exists:\n%s\nwhat does not:\n%s", there, absent)
	}
}

func TestOtherCommandsRefuseInside(t *testing.T) {
	w := world(t)
	for _, command := range []string{
		"deny a.test", "allow --project a.test", "allow --remove a.test", "allow-env A", "block-path a",
		"trust", "init", "config", "list", "stop", "run true", "logs --output", "why --ro / /",
	} {
		w.Inside("asb "+command).Exits(125).Has("inside a sandbox", "run this outside: asb "+command)
	}
	w.Inside("asb version && asb grant --help").OK()
	w.Inside("asb allow a.test", "--name", "box").Exits(125).Has("no terminal", "asb grant --name box --allow a.test")
}

const grantPrompt = "[y]es or [n]o? "

func TestTheStoryOfARequest(t *testing.T) {
	for _, answers := range [][2]string{{"y", "n"}, {"n", "y"}} {
		t.Run(answers[0]+answers[1], func(t *testing.T) {
			w := world(t)
			w.Write("~/lib/file", "from lib\n")
			try := "curl -fs " + site(t) + "; cat ~/lib/file; "
			term := w.Terminal(w.Command(
				harness.Binary(),
				"exec",
				pinSite,
				"sh",
				"-c",
				"{ "+try+"asb why site.test; asb why ~/lib; } >before 2>&1; "+
					"asb allow site.test; asb grant --ro ~/lib; { "+try+"} >after; touch ~/lib/new",
			))
			for i, what := range []string{"connect to site.test\r", "read " + w.Path("~/lib") + "\r"} {
				term.Expect(what)
				term.Expect(grantPrompt)
				term.Type(answers[i] + "\r")
			}
			term.Wait()
			w.Host("cat before").
				Lacks("served", "from lib").
				Has("asb allow site.test", "asb grant --ro "+w.Path("~/lib"))
			w.Host("cat after; test ! -e ~/lib/new").
				OK().
				Prints(map[string]string{"y": "served", "n": "from lib"}[answers[0]])
			w.Asb("logs").OK().Has("the user agreed", "the user declined")
			w.Inside(try, pinSite).Lacks("served", "from lib") // it lasted for that sandbox
		})
	}
}

func TestAFloodOfRequestsIsOneQuestion(t *testing.T) {
	w := world(t)
	term := w.Terminal(w.Command(
		harness.Binary(),
		"exec",
		"sh",
		"-c",
		"asb allow first.test & until test -e asked; do sleep 0.05; done; "+
			"for i in $(seq 10); do asb allow $i.test; done 2>refused; touch over; wait",
	))
	term.Expect(grantPrompt)
	w.Write("asked", "")
	w.Await("over")
	term.Type("n\r")
	term.Wait()
	if strings.Count(term.Screen(), "connect to") != 1 ||
		strings.Count(w.Read("refused"), "another request is waiting") != 10 {
		t.Errorf("the user saw %q, and the sandbox %q", term.Screen(), w.Read("refused"))
	}
}

func TestARequestGetsOnlyWhatTheQuestionShowed(t *testing.T) {
	w := world(t)
	w.Write("~/private/file", "private")
	w.Host("ln -s private ~/docs").OK()
	start(w, "web").OK()
	term := w.Terminal(w.Command(harness.Binary(), "sh", "--name", "web", "sh", "-c", `
		asb grant --ro ~/docs 2>link; asb grant --ro ~/absent 2>absent; cat ~/docs/file ~/private/file >read
		asb grant --ro ~/.ssh --ro "$(printf '/tmp/a\033[2Jb')"; asb grant --ro ~/.ssh --ro "$(printf '/tmp/a\033[2Jb')"
		asb grant --ro /tmp/$(printf %0700d 0)`))
	for _, answer := range []string{"y", "y", "n"} {
		term.Expect(grantPrompt)
		term.Type(answer + "\r")
	}
	term.Expect("has just declined")
	term.Expect("at most")
	term.Wait()
	if screen := term.Screen(); !strings.Contains(screen, "leads through a link") ||
		!strings.Contains(screen, ".ssh (") ||
		strings.Contains(screen, "\x1b[2J") {
		t.Errorf("the user saw:\n%q", screen)
	}
	if w.Read("read") != "" || strings.ReplaceAll(w.Read("link"), "/docs", "/absent") != w.Read("absent") {
		t.Errorf("the sandbox learnt: %s%s", w.Read("read"), w.Read("link"))
	}
}
