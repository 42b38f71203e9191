package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/host"
)

// addPlaceFlags gives every command -C and --no-project. They change where this process is before
// any command looks, so each finds the same project.
func addPlaceFlags(root *cobra.Command) {
	dir := root.PersistentFlags().StringP("directory", "C", "", "act as if asb was started in `DIR`")
	none := root.PersistentFlags().Bool("no-project", false, "use an empty directory in place of a project")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("directory") {
			if err := enter(*dir); err != nil {
				return fmt.Errorf("-C %q: %w", *dir, err)
			}
		}
		on, err := switchedOn(host.NoProjectVariable)
		if cmd.Flags().Changed("no-project") {
			on = *none
		}
		switch {
		case err != nil:
			return err
		case !on:
			return os.Unsetenv(host.NoProjectVariable)
		case cmd.CommandPath() == "asb run" || cmd.Flags().Changed("project"):
			return hint.With(fmt.Errorf("%s needs a project", cmd.CommandPath()), "drop --no-project or %s",
				host.NoProjectVariable)
		}
		return os.Setenv(host.NoProjectVariable, "1")
	}
}

// enter changes directory as a shell does: $PWD keeps the name that the user gave.
func enter(dir string) error {
	spelt, _ := filepath.Abs(dir) // a $PWD that does not lead here is ignored
	if err := os.Chdir(dir); err != nil {
		return errors.Unwrap(err)
	}
	resolved, _ := filepath.EvalSymlinks(spelt)
	return errors.Join(os.Setenv("PWD", spelt), os.Setenv(host.DirectoryVariable, resolved))
}

func switchedOn(variable string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(os.Getenv(variable), "0"))
	if err != nil {
		return false, fmt.Errorf("%s is %q, and must be 1 or 0", variable, os.Getenv(variable))
	}
	return on, nil
}
