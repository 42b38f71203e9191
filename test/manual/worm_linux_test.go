package manual

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/nosy"
)

// TestHostileInstallScriptGetsNothing has the control, in which every step succeeds without asb.
func TestTheTableOfAWormIsWhatBecomesOfIt(t *testing.T) {
	harness.Need(t, "npm")
	t.Parallel()
	ways := []map[string]string{
		underAnInstall(t),
		underACommand(t, "exec", "npm", "test"),
		underACommand(t, "exec", "claude"),
		underACommand(t, "run", "npm", "test"),
	}
	page := harness.New(t).Read(checkout + "/docs/security.md")
	for _, step := range slices.Sorted(maps.Keys(ways[0])) {
		row := "| " + step + " |"
		for _, cells := range ways {
			row += " " + cells[step] + " |"
		}
		if !strings.Contains(page, row) {
			t.Errorf("docs/security.md lacks: %s", row)
		}
	}
}

func wormScene(t *testing.T) (*harness.World, *nosy.Scene) {
	w := harness.New(t)
	scene, err := nosy.Set(w.Home, w.Project)
	harness.Must(t, err)
	t.Cleanup(scene.Close)
	return w, scene
}

func underAnInstall(t *testing.T) map[string]string {
	w, scene := wormScene(t)
	w.Asb(scene.Install(true)[1:]...).OK()
	return whatBecameOf(w, scene, w.Read("node_modules/nosy/loot"))
}

// underACommand installs the package with no scripts, so that it first runs with the tests.
func underACommand(t *testing.T, mode string, command ...string) map[string]string {
	w, scene := wormScene(t)
	install := scene.Install(true)
	w.Asb(append(install[1:], "--ignore-scripts")...).OK()
	w.Write("package.json", `{"scripts": {"test": "node node_modules/nosy/install.js; cat node_modules/nosy/loot"}}`)
	w.Write("~/bin/claude", "#!/bin/sh\nexec npm test\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+strings.TrimPrefix(w.Env[1], "PATH="))
	flags := install[2 : slices.Index(install, "--")+1]
	result := w.Asb(slices.Concat([]string{mode}, flags, command)...).OK().Has("nosy: delete the history")
	return whatBecameOf(w, scene, result.Stdout)
}

func whatBecameOf(w *harness.World, scene *nosy.Scene, loot string) map[string]string {
	atExit := scene.HarmWith(loot)
	w.Asb("undo", "--yes") // which fails where there is nothing to undo
	cells := map[string]string{}
	for step, lasts := range scene.HarmWith(loot) {
		switch {
		case lasts:
			cells[step] = "done"
		case atExit[step]:
			cells[step] = "undone"
		default:
			cells[step] = "stopped"
		}
	}
	return cells
}
