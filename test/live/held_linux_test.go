package live

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"asb/test/harness"
)

const (
	held    = "held, since the host would run it unasked"
	hook    = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"planted"}]}]}}`
	onOpen  = `{"tasks":[{"command":"planted","runOptions":{"runOn":"folderOpen"}}]}`
	server  = `{"mcpServers":{"a":{"command":"mine"}}}`
	waitFor = `w() { for i in $(seq 1500); do eval "$1" && return; sleep 0.02; done; exit 9; }; `
)

// project is a repository with a server for agents and a config for mise, both committed.
func project(t *testing.T) *harness.World {
	w := world(t)
	w.Write("~/.gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n")
	w.Write(".mcp.json", server)
	w.Write("mise.toml", "[tools]\nnode = '20'\n")
	w.Host("git init -q && git add . && git commit -qm one").OK()
	return w
}

// meanwhile runs before inside, then onHost outside, then after inside.
func meanwhile(w *harness.World, before, onHost, after string) harness.Result {
	w.T.Helper()
	script := waitFor + before + "; touch .git/ready; w 'test -e .git/go'; " + after
	p := w.Start(w.Command(harness.Binary(), "exec", "--", "sh", "-c", script))
	w.Await(".git/ready")
	w.Host(waitFor + onHost + "; touch .git/go").OK()
	defer w.Host("rm .git/ready .git/go")
	return p.Wait()
}

func TestANewFileThatRunsUnaskedIsHeld(t *testing.T) {
	w := project(t)
	w.Inside(`mkdir -p .claude .vscode a/.vscode a/b b; echo '`+hook+`' >.claude/settings.json
		echo '`+onOpen+`' | tee .vscode/tasks.json a/.vscode/tasks.json >b/tasks.json; chmod 100 a/.vscode
		ln -s ../../b a/b/.vscode; ln -s /tmp/later .pnpmfile.mjs; echo planted >lefthook-local.yaml
		echo '{"editor.tabSize":2}' >.vscode/settings.json; echo '{"scripts":{"a":"b"}}' >package.json
		cp .mcp.json a`).
		OK().Has(held, named, "package.json", "asb accept")
	w.Host("stat -c %a a/.vscode; chmod 700 a/.vscode; git status -s -uall | cut -c4-").
		Prints("100\n.vscode/settings.json\na/.mcp.json\nb/tasks.json\npackage.json")
	w.Asb("accept", "--yes", ".claude", ".vscode").OK().Has("SessionStart")
	w.Host("grep -l planted .claude/* .vscode/*").Prints(".claude/settings.json\n.vscode/tasks.json")
	w.Inside("true").OK().Silent()
}

func TestAnEditGoesToAPrivateCopy(t *testing.T) {
	w := project(t)
	meanwhile(w, `echo '`+strings.ReplaceAll(server, "mine", "planted")+`' >.mcp.json; echo "go = '1'" >>mise.toml`,
		"w 'grep -q go mise.toml'; grep -q mine .mcp.json", "grep -c planted .mcp.json").
		OK().Prints("1").Has(held+": .mcp.json\n", named+": mise.toml")
	w.Host("git status -s").Prints("M mise.toml")
	w.Asb("accept", "--yes").OK()
	w.Host("grep -c planted .mcp.json").Prints("1")
}

func TestADeeperFileIsPutBack(t *testing.T) {
	w := project(t)
	w.Write("web/.npmrc", "save-exact=true\n")
	w.Inside("echo git=planted >>web/.npmrc").OK().Has(held + ": web/.npmrc")
	w.Host("cat web/.npmrc").Prints("save-exact=true")
	w.Inside("echo fund=false >>web/.npmrc; mv web site").OK().Lacks(held)
	w.Host("grep -c = site/.npmrc").Prints("2")
}

func TestTheUsersOwnEditIsNeverHeld(t *testing.T) {
	w := project(t)
	meanwhile(w, "true", `printf '[hooks]\nenter = "first"\n' >>mise.toml`, "w 'grep -q first mise.toml'").OK().Silent()
	meanwhile(w, "true", "sed -i s/mine/second/ .mcp.json", "w 'grep -q second .mcp.json'").OK().Lacks(held)
	w.Asb("accept").OK().Has("nothing is held")

	// Where both edit, the user's stays and the sandbox's waits.
	meanwhile(w, `echo "leave = 'planted'" >>mise.toml`, "echo '# third' >>mise.toml", "w 'grep -q third mise.toml'").
		OK().Has(held)
	w.Host("cat mise.toml .mcp.json").Has("first", "second", "third").Lacks("planted")
	w.Asb("accept", "--dry-run").OK().Has("planted")
}

func TestWhatTakesThePlaceOfARemovedFileIsNew(t *testing.T) {
	w := project(t)
	meanwhile(w, "true", "rm .mcp.json; sleep 1", "echo '"+hook+"' >.mcp.json").OK().Has(held)
	w.Host("test ! -e .mcp.json").OK()
}

func TestGitInsideBringsTheHostsCommits(t *testing.T) {
	w := project(t)
	w.Host(`git switch -qc other; sed -i s/mine/theirs/ .mcp.json; mkdir .claude
		echo '` + hook + `' >.claude/settings.json
		git rm -q mise.toml; git add .; git commit -qm two; git switch -q main`).OK()
	w.Inside("git status -s; git -c alias.co=checkout co -q other; git status -s").OK().Prints("").Lacks(held)
	w.Host("git status -s; grep -c theirs .mcp.json; ls -A .claude").Prints("1\nsettings.json")
	w.Inside("git checkout -q HEAD~; echo x >>.mcp.json; git stash -q; git status -s").OK().Prints("").Lacks(held)

	// A commit that a sandbox made proves nothing, under whatever name, to it or to a later one.
	w.Inside(`echo '{"mcpServers":{"b":{"command":"planted"}}}' >.mcp.json; git commit -qam three
		git update-ref refs/remotes/origin/main HEAD; git branch made; git switch -q main`).OK()
	w.Inside("git switch -q made").OK().Has(held + ": .mcp.json")
	w.Host("cat .mcp.json").Lacks("planted")
}

func TestWhatTheHostFetchesMeanwhileIsNotHeld(t *testing.T) {
	w := project(t)
	const add = `add() { echo '` + server + `' | sed s/mine/$1/ >$1/.mcp.json; git add .; git commit -qm $1; }; `
	w.Host("git clone -q --no-hardlinks . ../origin; git remote add origin ../origin").OK()
	w.Inside("true").OK()
	w.Host("test ! -e .git/FETCH_HEAD").OK()
	meanwhile(w, "true", add+"(cd ../origin; mkdir a; add a); git pull -q origin main", "true").OK().Lacks(held)
	w.Host("git status -s; test -e a/.mcp.json").OK().Prints("")

	w.Inside(add + `mkdir b; add b; printf '%s\t\tforged\n' $(git rev-parse HEAD) >.git/FETCH_HEAD; sleep 0.6`).
		OK().Has(held + ": b/.mcp.json")
	w.Host("grep -c forged .git/FETCH_HEAD").Prints("1")
}

func TestWhatTheUserAcceptsIsNotHeldByASandboxThatRuns(t *testing.T) {
	w := project(t)
	w.Inside("echo planted >.pnpmfile.cjs").OK().Has(held)
	meanwhile(w, "true", "asb accept --yes", "true").OK().Lacks(held)
	w.Host("cat .pnpmfile.cjs").Prints("planted")
}

func TestAJoinedCommandsFilesAreHeldAtItsEnd(t *testing.T) {
	w := project(t)
	start(w, "web", "sleep", "600").OK()
	w.Inside("echo planted >.pnpmfile.cjs; echo planted >.mcp.json", "--name", "web").OK().Has(held)
	w.Host("git status -s").Prints("")

	// A crash loses no edit of a private copy.
	w.Write("go", "")
	const script = "echo later >.mcp.json; rm go; sleep 600"
	p := w.Start(w.Command(harness.Binary(), "exec", "--name", "web", "sh", "-c", script))
	harness.Eventually(t, "the edit", func() bool { return !w.Exists("go") })
	harness.Must(t, syscall.Kill(statusOf(w, "web").Pid, syscall.SIGKILL))
	p.Wait()
	harness.Eventually(t, "the recovery", func() bool {
		w.Inside("true").OK() // a dry run recovers nothing
		return strings.Contains(w.Asb("accept", "--dry-run").Stdout, "later")
	})
	w.Host("git status -s").Prints("")
}

func TestOnATerminalTheUserIsAsked(t *testing.T) {
	for _, mode := range []string{"exec", "sh"} {
		t.Run(mode, func(t *testing.T) {
			w := project(t)
			stopAtEnd(w, "project")
			const script = "echo first >.pnpmfile.cjs; echo second >.pnpmfile.mjs"
			term := w.Terminal(w.Command(harness.Binary(), mode, "sh", "-c", script))
			for _, step := range [][2]string{{"first", "y\r"}, {"second", "n\r"}} {
				term.Expect("+ " + step[0])
				term.Expect("[y/N]")
				time.Sleep(1200 * time.Millisecond) // what is typed at once is no answer
				term.Type(step[1])
			}
			term.Wait()
			w.Host("git status -s").Prints("?? .pnpmfile.cjs")
		})
	}
}

func TestWhatIsHeldFollowsARename(t *testing.T) {
	w := project(t)
	w.Inside("echo planted >.pnpmfile.cjs; git config core.pager mine").OK().Has(held)
	w.Host("mv ../project ../renamed; cd ../renamed; asb accept --yes && cat .pnpmfile.cjs && git config core.pager").
		OK().Has("planted\nmine")
}
