package desktop

import (
	"fmt"
	"os"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// editor listens on a port, and writes a lock file for it as the extensions do.
func editor(w *harness.World, token string, pid int, folder string) (port string) {
	port = fixture.HTTP(w.T, "127.0.0.1:0", fixture.Hello())
	w.Write(
		"~/.claude/ide/"+port+".lock",
		fmt.Sprintf(
			`{"pid": %d, "workspaceFolders": ["/elsewhere", %q], "ideName": "Mock", "transport": "ws", `+
				`"authToken": %q}`,
			pid,
			folder,
			token,
		),
	)
	return port
}

func look(ports ...string) (script string) {
	for _, port := range ports {
		script += "curl -s localhost:" + port + " || echo closed; "
	}
	return script + `cat ~/.claude/ide/* >&2; echo "port=$CLAUDE_CODE_SSE_PORT" >&2`
}

func TestOnlyThisProjectsEditorIsLinked(t *testing.T) {
	harness.Need(t, "curl")
	for _, state := range []string{"private", "shared"} {
		w := harness.New(t)
		fixture.Configure(w, "agent: {name: claude, state: %s}", state)
		own := editor(w, "own-key", os.Getpid(), w.Project)
		other := editor(w, "other-key", os.Getpid(), w.Project+"2")
		above := editor(w, "above-key", os.Getpid(), w.Home)
		ended := editor(w, "ended-key", 1<<30, w.Project)
		w.Write("~/.claude/ide/1.lock", "{")
		script, before := look(own, other, above, ended), w.Read("~/.claude/ide/"+own+".lock")
		w.Inside(script).Prints("closed\nclosed\nclosed\nclosed").Has("--ide").Lacks("-key")
		w.Inside(script+"; rm ~/.claude/ide/*", "--ide").Prints("hello\nclosed\nclosed\nclosed").
			Has("own-key", "port="+own).Lacks("other-key", "above-key", "ended-key", "elsewhere")
		w.Inside(script).Lacks("--ide", "-key", "hello")
		w.Host("! grep -r own-key ~/.local/state").OK()
		if w.Read("~/.claude/ide/"+own+".lock") != before || !w.Exists("~/.claude/ide/"+other+".lock") {
			t.Error("the editors' lock files have changed")
		}
		w.Env = append(w.Env, "CLAUDE_CODE_SSE_PORT="+above)
		w.Inside(script, "--ide").Prints("closed\nclosed\nhello\nclosed")
		w.Env = append(w.Env, "CLAUDE_CODE_SSE_PORT="+other)
		w.Inside(script, "--ide").Prints("hello\nclosed\nclosed\nclosed")
		w.Inside(script, "--ide", "--agent", "codex").Has("links Claude Code only").Lacks("-key", "hello")
	}
}

func TestLockFileThatASandboxWroteOpensNothing(t *testing.T) {
	harness.Need(t, "curl")
	w := harness.New(t)
	port := editor(w, "key", os.Getpid(), w.Project)
	lock := " ~/.claude/ide/" + port + ".lock"
	w.Inside(look(port), "--agent", "claude", "--ide").Prints("hello")
	w.Host("mv" + lock + " lock").OK()
	w.Inside("cp lock "+w.Path(lock[1:]), "--rw", "~/.claude/ide").OK()
	w.Inside(look(port), "--agent", "claude", "--ide").Prints("closed").Has("no editor is linked")
	w.Host("ln -sf $PWD/lock" + lock).OK()
	w.Inside(look(port), "--agent", "claude", "--ide").Prints("closed")
}

func TestEditorsPortClosesWithTheEditor(t *testing.T) {
	harness.Need(t, "curl")
	for _, end := range []string{"its process", "its lock file", "both, with the port opened"} {
		w := harness.New(t)
		process := w.Start(w.Command("sleep", "600"))
		port := editor(w, "key", process.Process.Pid, w.Project)
		args, want := []string{"exec", "--agent", "claude", "--ide"}, "hello\nclosed"
		if end == "both, with the port opened" {
			args, want = append(args, "--host-port", port), "hello\nhello"
		}
		ask := "curl -s localhost:" + port + " || echo closed; "
		agent := w.Start(w.Command(harness.Binary(),
			append(args, "sh", "-c", ask+"touch up; until test -e gone; do sleep 0.02; done; "+ask)...))
		w.Await("up")
		if end != "its lock file" {
			harness.Must(t, process.Process.Kill())
			process.Wait()
		}
		if end != "its process" {
			w.Host("rm ~/.claude/ide/*").OK()
		}
		w.Write("gone", "")
		agent.Wait().OK().Prints(want)
	}
}
