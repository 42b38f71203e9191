// Command demo installs a hostile npm package under asb, in a throw-away account and with no
// internet, and shows what became of each step that it tries.
// It does the same without asb, for comparison.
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
	bare, err := install("bare", false)
	if err != nil {
		return err
	}
	confined, err := install("confined", true)
	if err != nil {
		return err
	}
	fmt.Printf("\nBoth installs succeeded. Checked from outside:\n  %-30s %-12s %s\n", "The script tried to",
		"without asb", "under asb")
	for _, what := range slices.Sorted(maps.Keys(confined)) {
		if confined[what] {
			return fmt.Errorf("the script could %s", what)
		}
		if !bare[what] {
			return fmt.Errorf("even without asb, the script could not %s", what)
		}
		fmt.Printf("  %-30s %-12s stopped\n", what, "done")
	}
	return nil
}

// install returns what the package did to a new account.
func install(account string, confined bool) (map[string]bool, error) {
	home := filepath.Join(os.TempDir(), account)
	project := filepath.Join(home, "project")
	scene, err := nosy.Set(home, project)
	if err != nil {
		return nil, err
	}
	defer scene.Close()
	commands := [][]string{scene.Install(confined)}
	if confined {
		commands = append(commands, []string{"asb", "npm", "test"}, []string{"asb", "accept", "--dry-run"})
	}
	for _, argv := range commands {
		fmt.Println("\n$", text.Command(argv))
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = project, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return nil, err
		}
	}
	harm := scene.Harm()
	if harm == nil {
		return nil, errors.New("the install script did not run")
	}
	return harm, nil
}
