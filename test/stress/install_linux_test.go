package stress

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

const packages = 30

// installScript is an npm that replaces, edits and removes packages, writes its state and its lockfile,
// and changes a file that is not an install's. It writes with cat, which names a full disk.
const installScript = `#!/bin/sh -e
echo "$2" | cat > index.js
echo "$2" | cat > yarn.lock
cd node_modules
rm -r old replaced*
mkdir new $(seq -f replaced%g 30)
echo "$2" | tee .package-lock.json new/f $(seq -f replaced%g/f 30) $(seq -f edited%g/f 30) > /dev/null
echo written
`

func prepareInstall(w *harness.World, round string) []string {
	w.Host("rm -rf node_modules").OK()
	w.Write("npm", installScript)
	paths := []string{"index.js", "yarn.lock", "node_modules/.package-lock.json", "node_modules/old/f"}
	for i := range packages {
		end := fmt.Sprint(i+1, "/f")
		paths = append(paths, "node_modules/replaced"+end, "node_modules/edited"+end)
	}
	for _, path := range paths {
		w.Write(path, "before\n")
	}
	return []string{"exec", "./npm", "install", round}
}

// checkInstall wants all of the install or none of it, once the next asb has come. Until then, the
// manager's state file must never speak for half a tree.
func checkInstall(w *harness.World, round string, hit harness.Result) {
	const tree = "cat node_modules/*/f | sort | uniq -c; ls -A node_modules | grep -v '[0-9]'"
	want := func(content, directory string) string {
		return fmt.Sprintf("%d %s\n.package-lock.json\n%s", 2*packages+1, content, directory)
	}
	expect := func() (content string) {
		content = strings.TrimSpace(w.Read("node_modules/.package-lock.json"))
		w.Host(tree).Prints(map[string]string{"before": want("before", "old"), round: want(round, "new")}[content])
		return content
	}
	if w.Exists("node_modules/.package-lock.json") {
		expect()
	}
	held := w.Asb("accept", "--discard", "--yes").OK()
	if strings.Contains(held.Stderr, "finishing an install") {
		resumed++
	}
	content := expect()
	w.Host("cat yarn.lock index.js; ls -A ~/.local/state/asb/projects/*/install").Prints(content + "\nbefore")
	if content == round {
		held.Has("+" + round + "\n")
	} else if held.Has("nothing is held back"); hit.Status == 0 {
		w.T.Fatal("the install succeeded, and did not come over")
	}
}

// resumed counts the applies that a later asb has finished.
var resumed int

// TestKillWhileAnInstallComesOver adds to TestKill's moments, of which few fall after the command's end.
func TestKillWhileAnInstallComesOver(t *testing.T) {
	w, random := newWorld(t), seeded()
	s := scenario{"install", prepareInstall, checkInstall}
	span, kills, want := 50*time.Millisecond, 0, scale(5, 1000)
	resumed = 0
	for round := 1; kills < want; round++ {
		hit := s.play(w, round, func(args []string) harness.Result {
			output, far, err := os.Pipe()
			harness.Must(t, err)
			defer output.Close()
			cmd := w.Command(harness.Binary(), args...)
			cmd.Stdout = far
			p := w.Start(cmd)
			far.Close()
			_, _ = bufio.NewReader(output).ReadString('\n') // or it has failed, as Wait shows
			time.Sleep(time.Duration(random.Float64() * float64(span)))
			_ = p.Process.Kill()
			defer awaitNoProcess(t)
			return p.Wait()
		})
		if hit.Status == -1 {
			kills, span = kills+1, span+span/20
		} else {
			hit.OK()
			span -= span / 5
		}
	}
	t.Logf("%d kills up to about %s after the command's last write; %d left an apply to finish", kills, span, resumed)
}
