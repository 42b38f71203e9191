// Package review_test tests asb run, diff, apply and their kin, and the command policy.
package review_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type world struct{ *harness.World }

// plain returns a project without git, which script has filled.
func plain(t testing.TB, script string) world {
	t.Helper()
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	w := world{harness.New(t)}
	w.Write("~/.gitconfig",
		"[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\n"+
			"allow = always\n")
	w.sh(script)
	return w
}

// repo returns a project in which what script makes is committed.
func repo(t testing.TB, script string) world {
	t.Helper()
	harness.Need(t, "git")
	return plain(t, script+"\ngit init -q; git add -A; git commit -q --allow-empty -m first")
}

// sh runs a script on the host, which must succeed.
func (w world) sh(script string) harness.Result {
	w.T.Helper()
	return w.Host("set -e\n" + script).OK()
}

func (w world) run(script string, flags ...string) harness.Result {
	w.T.Helper()
	return w.Asb(slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-ec", script})...)
}

func (w world) apply(args ...string) harness.Result {
	w.T.Helper()
	return w.Asb(append([]string{"apply", "--yes"}, args...)...)
}

func (w world) holds(path, want string) {
	w.T.Helper()
	if got := strings.TrimSpace(w.Read(path)); got != want {
		w.T.Fatalf("%s holds %q, want %q", path, got, want)
	}
}

func (w world) lacks(paths ...string) {
	w.T.Helper()
	for _, path := range paths {
		if w.Exists(path) {
			w.T.Fatalf("%s exists", path)
		}
	}
}

// A paused run has run its script, and waits for the end of its input.
type paused struct {
	*harness.Process
	input *os.File
}

func (w world) pause(script string) paused {
	w.T.Helper()
	return w.pauseIn([]string{"run"}, script)
}

func (w world) pauseIn(verb []string, script string) paused {
	w.T.Helper()
	cmd := w.Command(harness.Binary(), append(verb, "--", "sh", "-ec", script+"\necho ready; cat")...)
	in, input, err := os.Pipe()
	harness.Must(w.T, err)
	output, out, err := os.Pipe()
	harness.Must(w.T, err)
	defer output.Close()
	cmd.Stdin, cmd.Stdout = in, out
	p := paused{w.Start(cmd), input}
	in.Close()
	out.Close()
	if _, err := output.Read(make([]byte, 16)); err != nil {
		w.T.Fatalf("the run did not get ready: %+v", p.Wait())
	}
	return p
}

func (p paused) finish() harness.Result {
	p.input.Close()
	return p.Wait()
}

// A record is the part of a run's record that the tests read.
type record struct {
	RunID, Result, SandboxPath, RecordPath string
	ExitCode                               *int
	Applied, Interrupted, ApplyInterrupted bool
	AppliedPaths                           []string
	ExecutedCommands                       [][]string
	BlockedActions                         []struct{ Kind, Target string }
	Changes                                struct {
		Created, Modified, Deleted []string
		Insertions, Deletions      int
	}
}

func (w world) record(run string) (r record) {
	w.T.Helper()
	harness.Must(w.T, json.Unmarshal([]byte(w.Asb("show", run, "--json").OK().Stdout), &r))
	return r
}

// A tree describes each path under a directory, .git apart.
type tree map[string]string

// snapshot reads a tree. As git sees it, it has no directories, and of a mode only one bit.
func snapshot(t testing.TB, root string, asGit bool) tree {
	t.Helper()
	found := tree{}
	harness.Must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		rel := strings.TrimPrefix(path, root)
		if err != nil || rel == "" {
			return err
		}
		var content []byte
		mode := info.Mode()
		switch {
		case rel == "/.git" && info.IsDir():
			return filepath.SkipDir
		case info.IsDir() && asGit:
			return nil
		case mode.IsRegular():
			content, err = os.ReadFile(path)
		case mode&fs.ModeSymlink != 0:
			var target string
			target, err = os.Readlink(path)
			content, mode = []byte(target), fs.ModeSymlink
		}
		if asGit {
			mode &= fs.ModeType | 0o100
		}
		found[rel] = fmt.Sprintf("%s %.6x", mode, sha256.Sum256(content))
		return err
	}))
	return found
}

func (want tree) equal(t testing.TB, what string, got tree) {
	t.Helper()
	if maps.Equal(want, got) {
		return
	}
	all := maps.Clone(want)
	maps.Copy(all, got)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if want[path] != got[path] {
			t.Logf("%q: want %q, got %q", path, want[path], got[path])
		}
	}
	t.Fatalf("%s differs", what)
}

// roundTrip runs script on a copy and checks that the project is unchanged, that git apply of the
// diff gives the sandbox's tree, and that asb apply does.
func (w world) roundTrip(script string) {
	w.T.Helper()
	before := snapshot(w.T, w.Project, false)
	w.run(script).OK()
	before.equal(w.T, "the project before apply", snapshot(w.T, w.Project, false))
	sandbox := w.record("latest").SandboxPath

	w.Write("~/patch", w.Asb("diff").OK().Stdout)
	w.sh(`[ ! -d ~/twin ] || chmod -R u+w ~/twin; rm -rf ~/twin; cp -a . ~/twin; cd ~/twin; chmod -R u+w .
		find . -mindepth 1 -type d -empty ! -path './.git/*' -delete # no patch can remove them
		! grep -aq '^diff --git' ~/patch || git apply --whitespace=nowarn ~/patch`)
	snapshot(w.T, sandbox, true).equal(w.T, "the result of git apply", snapshot(w.T, w.Path("~/twin"), true))

	w.apply().OK()
	snapshot(w.T, sandbox, false).equal(w.T, "the project after apply", snapshot(w.T, w.Project, false))
}
