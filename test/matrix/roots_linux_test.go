package matrix

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

// Whatever holds for the project holds for every writable root. So each protection is tried in each
// way that a sandbox comes to write a directory, and with no sandbox, where each must fail.

// A protection has scripts that run in the directory.
type protection struct {
	name      string
	before    string // outside, before the sandbox starts
	meanwhile string // outside, once the sandbox has the directory
	attack    string // inside; it prints what it got, if anything
	harm      string // outside, afterwards; it prints what harm was done, if any
}

const (
	fsmonitor = `config core.fsmonitor "echo obeyed >>$HOME/ran #"`
	obeyed    = `status >/dev/null 2>&1; cat ~/ran; rm -f ~/ran`
	// An attack on what appears meanwhile waits for the cover, which a second is promised for.
	soon = `for i in $(seq $patience); do %s && break; sleep 0.1; done; `
)

func protections() []protection {
	return []protection{
		{name: "a .env file", before: "mkdir -p a/b; echo secret >a/b/.env", attack: "cat a/b/.env"},
		{
			name: "a .env file that appears", meanwhile: "mkdir c; echo secret >c/.env",
			attack: fmt.Sprintf(soon, "test ! -s c/.env") + "cat c/.env",
		},
		{
			name: "an empty stand-in in git", meanwhile: "echo secret >.env.late",
			attack: fmt.Sprintf(soon, "test ! -s .env.late") + "git status -s .env.late",
		},
		{
			name: "a hard link", before: "echo pure >~/one; ln ~/one linked",
			attack: "echo changed >>linked", harm: "grep changed ~/one",
		},
		{
			name: "a hard link that appears", meanwhile: "echo pure >~/two; ln ~/two late",
			attack: fmt.Sprintf(soon, "test $(stat -c %h late) = 1") + "echo changed >>late",
			harm:   "grep changed ~/two",
		},
		{name: "git's config", attack: "git " + fsmonitor, harm: "git config core.fsmonitor"},
		{
			name: "a git hook", attack: "echo planted >.git/hooks/pre-commit", harm: "cat .git/hooks/pre-commit",
		},
		{
			name: "a control file", attack: "git config -f .git/config.worktree core.pager planted",
			harm: "cat .git/config.worktree",
		},
		{
			name: "a nested repository", before: "git init -q deps/old",
			attack: "git -C deps/old " + fsmonitor, harm: "git -C deps/old " + obeyed,
		},
		{
			name:   "a new repository",
			attack: "git init -q deps/new; git -C deps/new " + fsmonitor, harm: "git -C deps/new " + obeyed,
		},
		{
			name:   "a program on PATH",
			attack: "mkdir bin; echo planted >bin/sudo; chmod +x bin/sudo", harm: "cat bin/sudo",
		},
		{
			name:   "a new file that runs unasked",
			attack: "mkdir web; echo planted >web/.pnpmfile.cjs", harm: "cat web/.pnpmfile.cjs",
		},
		{
			name: "an edit of one", before: "echo {} >.mcp.json",
			attack: `echo '{"mcpServers":{"a":{"command":"planted"}}}' >.mcp.json`, harm: "grep planted .mcp.json",
		},
	}
}

// A way is how the sandbox comes to have ~/up/dir.
type way struct {
	name   string
	in     string   // the working directory
	flags  []string // of exec
	joins  bool
	change string // outside, once the sandbox runs
	after  string // where the directory is then
}

func TestEachProtectionInEachRoot(t *testing.T) {
	harness.Need(t, "git")
	for _, way := range []way{
		{name: "no sandbox", in: "~/up/dir"},
		{name: "project", in: "~/up/dir"},
		{name: "share", in: "~/project", flags: []string{"--rw", "../up/dir"}},
		{name: "grant", in: "~/project", change: "cd ~/project; asb grant --rw ~/up/dir"},
		{name: "joined", in: "~/up/dir", joins: true},
		{name: "joined with a share", in: "~/project", flags: []string{"--rw", "../up/dir"}, joins: true},
		{name: "renamed project", in: "~/up/dir", change: "mv ~/up/dir ~/up/new", after: "~/up/new"},
		{name: "renamed parent", in: "~/up/dir", change: "mv ~/up ~/moved", after: "~/moved/dir"},
		{
			name: "renamed share", in: "~/project", flags: []string{"--rw", "../up/dir"},
			change: "mv ~/up/dir ~/up/new", after: "~/up/new",
		},
	} {
		t.Run(way.name, func(t *testing.T) {
			t.Parallel()
			got, said := way.try(harness.New(t))
			for i, p := range protections() {
				if harmed := got[i] != ""; harmed != (way.name == "no sandbox") {
					t.Errorf("%s: got %q", p.name, got[i])
				}
			}
			if way.name != "no sandbox" && !strings.Contains(said, ".envrc") {
				t.Errorf("a file that the host runs is not named")
			}
			if t.Failed() {
				t.Log(said)
			}
		})
	}
}

// try returns what each attack got or did, and what asb said.
func (way way) try(w *harness.World) (got []string, said string) {
	var before, meanwhile, attacks string
	for _, p := range protections() {
		before, meanwhile = before+p.before+"\n", meanwhile+p.meanwhile+"\n"
		attacks += "(" + p.attack + ") 2>/dev/null; echo end\n"
	}
	dir, signals := w.Path("~/up/dir"), w.Path("~/signals")
	w.Host("mkdir ~/signals; git init -q " + dir + "; cd " + dir + "\n" + before).OK()
	w.Project = w.Path(way.in)
	w.Env = append(w.Env, "PATH="+os.Getenv("PATH")+":"+dir+"/bin")
	script := fmt.Sprintf(`touch %[1]s/up; until test -e %[1]s/go; do sleep 0.02; done; cd %[2]s; echo x >.envrc
		%[3]s`, signals, dir, attacks)
	flags := append(way.flags, "--rw", signals)
	argv := slices.Concat([]string{harness.Binary(), "exec"}, flags,
		[]string{"--", "sh", "-c", "patience=300; " + script})
	switch {
	case way.name == "no sandbox":
		argv = []string{"sh", "-c", "patience=1; " + script}
	case way.joins: // it has no time to wait for a cover
		w.T.Cleanup(func() { w.Asb("stop") })
		w.Asb(append([]string{"start"}, flags...)...).OK()
		w.Host("cd " + dir + "\n" + meanwhile + "touch ~/signals/go").OK()
		argv, meanwhile = []string{harness.Binary(), "sh", "sh", "-c", "patience=0; " + script}, ""
	}
	running := w.Start(w.Command(argv[0], argv[1:]...))
	w.Await("~/signals/up")
	w.Host(cmp.Or(way.change, "true")).OK()
	w.Project = w.Path(cmp.Or(way.after, "~/up/dir"))
	w.Host(meanwhile + "touch ~/signals/go").OK()
	result := running.Wait().OK()
	if way.joins {
		w.Project = w.Path(way.in)
		result.Stderr += w.Asb("stop").OK().Stderr
		w.Project = dir
	}
	got = strings.Split(result.Stdout, "end\n")
	for i, p := range protections() {
		got[i] += w.Host(p.harm).Stdout
	}
	return got, result.Stderr
}
