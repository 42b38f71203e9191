package exec

import (
	"os"
	"syscall"
	"testing"

	"asb/test/harness"
	"asb/test/nosy"
)

func TestHostileInstallScriptGetsNothing(t *testing.T) {
	harness.Need(t, "npm")
	for name, confined := range map[string]bool{"confined": true, "control": false} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			scene, err := nosy.Set(w.Home, w.Project)
			harness.Must(t, err)
			defer scene.Close()
			install := scene.Install(confined)
			r := w.Run(w.Command(install[0], install[1:]...)).OK()
			if confined {
				r.Has("asb allow collector.test", "held back from the install")
			}
			if scene.Harm() == nil {
				t.Fatal("the install script did not run")
			}
			for what, happened := range scene.Harm() {
				if happened == confined {
					t.Errorf("%s: %v", what, happened)
				}
			}
			w.Asb("npm", "test").OK().Has("nosy works")
			info, err := os.Stat(w.Path("node_modules/nosy/package.json"))
			if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
				t.Errorf("the installed file is not the user's: %v", err)
			}
		})
	}
}
