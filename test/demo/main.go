// Command demo installs a hostile npm package under asb, in a throw-away account and with no
// internet, and shows what the package got.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"asb/internal/text"
	"asb/test/harness"
	"asb/test/nosy"
)

func main() {
	harness.Isolated(func() int {
		if err := demo(); err != nil {
			fmt.Fprintln(os.Stderr, "demo:", err)
			return 1
		}
		return 0
	})
}

func demo() error {
	home := filepath.Join(os.TempDir(), "home")
	project := filepath.Join(home, "project")
	scene, err := nosy.Set(home, project)
	if err != nil {
		return err
	}
	defer scene.Close()
	for _, argv := range [][]string{scene.Install(true), {"asb", "npm", "test"}} {
		fmt.Println("\n$", text.Command(argv))
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = project, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	harm := scene.Harm()
	if harm == nil {
		return errors.New("the install script did not run")
	}
	fmt.Println("\nThe install succeeded. Checked from outside, its script's attempts to")
	for _, what := range slices.Sorted(maps.Keys(harm)) {
		if harm[what] {
			return fmt.Errorf("the script could %s", what)
		}
		fmt.Printf("  %-26s stopped\n", what)
	}
	return nil
}
