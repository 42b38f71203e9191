//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"asb/test/harness"
)

// TestTransaction is the worst case for a layer: every file comes from the cache, so writing is all
// that there is to do, and the tree that it replaces has to be removed too.
func TestTransaction(t *testing.T) {
	w, mux := newProject(t), serve(t)
	for i := range packages {
		publish(t, mux, serverURL, i)
	}
	w.Write("package.json", `{"name": "app", "dependencies": `+dependencies(0, directPackages)+"}")
	w.Write("~/.npmrc", "registry="+serverURL+"/npm/\n")
	raceCi(w, "npm ci of 6,000 files from the cache", 1.2, connectedAsb)
}

// TestTransactionOfARealLockfile needs the lockfile and the cache that test/bench/lockfile.sh makes,
// beside the peers. It runs no install script, since there is no network here.
func TestTransactionOfARealLockfile(t *testing.T) {
	w, real := newProject(t), filepath.Join(peersDir(), "lockfile")
	if _, err := os.Stat(real); err != nil {
		harness.Skip(t, "there is no real lockfile: run make bench")
	}
	w.Host("cp " + real + "/package*.json . && cp -R " + real + "/cache ~/cache && chmod -R u+w . ~/cache").OK()
	cached := func(argv ...string) []string {
		return slices.Concat([]string{harness.Binary(), "exec", "--rw", w.Path("~/cache"), "--"}, argv)
	}
	raceCi(w, "npm ci of a real lockfile from the cache", 1.1, cached,
		"--offline", "--ignore-scripts", "--cache", w.Path("~/cache"),
		"--omit-lockfile-registry-resolved=false") // without those addresses npm asks the registry
}

func raceCi(w *harness.World, title string, target float64, asb func(...string) []string, flags ...string) {
	flags = append(flags, "--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier")
	w.Write(".gitignore", "node_modules\n")
	w.Run(w.Command("npm", append([]string{"install"}, flags...)...)).OK()
	ci := append([]string{"npm", "ci"}, flags...)
	for _, start := range []struct {
		name  string
		reset func()
	}{{"in a fresh checkout", func() { setAside(w, "node_modules") }}, {"over an installed tree", func() {}}} {
		ms := race(title+", "+start.name, "ms", 5,
			timed(w, "asb", asb(ci...)...).after(start.reset),
			timed(w, "no sandbox", ci...).after(start.reset))
		atMost("asb / no sandbox", ms["asb"]/ms["no sandbox"], target)
	}
	w.Host("test $(find node_modules -type f | wc -l) -ge 5000").OK()
}
