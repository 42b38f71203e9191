package git

import (
	"os"
	"path/filepath"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m, showTools) }

func toolsDir() string { return filepath.Join(filepath.Dir(harness.Binary()), "..", "tools") }

// repository returns a world whose project is a repository with one commit.
func repository(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	if os.Getenv("ASB_TEST_GIT_TOOLS") != "" {
		w.Env = append(w.Env, "PATH="+toolsDir()+"/bin:"+os.Getenv("PATH"))
	}
	w.Write("~/.gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n"+
		"[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
	w.Host("git init -q && echo one > file && git add file && git commit -qm one").OK()
	return w
}

// during runs onHost while a sandbox waits, and then has the sandbox run script.
func during(w *harness.World, onHost, script string) harness.Result {
	w.T.Helper()
	script = "touch ready; until [ -e go ]; do sleep 0.02; done; " + script
	p := w.Start(w.Command(harness.Binary(), "exec", "--", "sh", "-c", script))
	w.Await("ready")
	w.Host(onHost + " && touch go").OK()
	return p.Wait()
}

// until is a script that waits for a condition, and fails if it never holds.
func until(condition string) string {
	return "i=0; until " + condition + "; do i=$((i+1)); [ $i -lt 1500 ] || exit 9; sleep 0.02; done; "
}
