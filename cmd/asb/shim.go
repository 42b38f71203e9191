package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/shim"
	"asb/internal/store"
)

func shimCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "shim",
		Short:   "Make commands start in asb by themselves",
		Example: "  asb shim add npm claude\n  asb shim env >> ~/.bashrc\n  ASB_OFF=1 npm login    # once without asb",
		GroupID: groupEveryday,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		shimAddCommand(con),
		shimRemoveCommand(con),
		shimListCommand(con),
		shimEnvCommand(con),
		shimRunCommand(con),
	)
	return cmd
}

func withState(run func(state store.Dir, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		state, err := store.Open()
		if err != nil {
			return err
		}
		return run(state, args)
	}
}

func shimAddCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "add CMD…", Short: "Add a shim for each command", Args: cobra.MinimumNArgs(1)}
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "say what would be added")
	cmd.RunE = withState(func(state store.Dir, names []string) error {
		for _, name := range names {
			if err := shim.Check(state, name); err != nil {
				return err
			}
		}
		names = shim.WithFamilies(state, names)
		if *dryRun {
			con.notef("would add shims for %s", strings.Join(names, ", "))
			return nil
		}
		for _, name := range names {
			if err := shim.Add(state, name); err != nil {
				return err
			}
		}
		con.notef("added shims for %s", strings.Join(names, ", "))
		var told string // a problem that the shims share is told once
		for _, s := range shim.List(state) {
			if s.Problem != "" && s.Problem != told && slices.Contains(names, s.Name) {
				con.notice(hint.Notice{Text: "not in effect yet: " + s.Problem, Hint: s.Fix})
				told = s.Problem
			}
		}
		return nil
	})
	return cmd
}

func shimRemoveCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "remove CMD… | --all", Short: "Remove shims"}
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "say what would be removed")
	all := cmd.Flags().Bool("all", false, "remove every shim")
	cmd.RunE = withState(func(state store.Dir, args []string) error {
		if *all == (len(args) > 0) {
			return errors.New("name the shims to remove, or give --all")
		}
		names := shim.Names(state)
		for _, name := range args {
			if !slices.Contains(names, name) {
				return hint.With(fmt.Errorf("there is no shim for %q", name), "see: asb shim list")
			}
		}
		for _, name := range slices.Clone(args) {
			args = append(args, shim.Family(name, names)...)
		}
		for _, name := range names {
			switch {
			case !*all && !slices.Contains(args, name):
			case *dryRun:
				con.notef("would remove the shim for %s", name)
			default:
				if err := shim.Remove(state, name); err != nil {
					return err
				}
				con.notef("removed the shim for %s", name)
			}
		}
		return nil
	})
	return cmd
}

func shimListCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the shims, and what each starts", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = withState(func(state store.Dir, _ []string) error {
		shims := shim.List(state)
		if *asJSON {
			return printJSON(con, struct {
				SchemaVersion int         `json:"schemaVersion"`
				Shims         []shim.Shim `json:"shims"`
			}{1, shims})
		}
		for _, s := range shims {
			con.out.linef("%-12s %s", s.Name, cmp.Or(s.Problem, s.Program))
		}
		return nil
	})
	return cmd
}

func shimEnvCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env [bash|zsh|fish|sh]",
		Short: "Print the start-up line that keeps the shims first on PATH",
		Args:  cobra.MaximumNArgs(1),
	}
	cmd.RunE = withState(func(state store.Dir, args []string) error {
		args = append(args, filepath.Base(cmp.Or(os.Getenv("SHELL"), "sh")))
		line, err := shim.Line(state, args[0])
		if err == nil {
			_, err = fmt.Fprintln(con.out, line)
		}
		return err
	})
	return cmd
}

// shimRunCommand is what a shim starts. Installed shims name it, so it has to stay.
func shimRunCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "run CMD…", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1)}
	cmd.RunE = withState(func(state store.Dir, argv []string) error {
		off, err := switchedOn("ASB_OFF")
		if err != nil {
			return err
		}
		if !off {
			return exitWith(newLauncher(con, nil).Shim(argv))
		}
		if err := shim.LeavePath(state); err != nil {
			return err
		}
		return execHere(con)(cmd, argv)
	})
	return cmd
}

// countPass ends a loop of wrappers that hand a command to asb, which hands it back.
func countPass(name string) error {
	const variable, most = "_ASB_PASSES", 32
	passes, _ := strconv.Atoi(os.Getenv(variable))
	if passes >= most {
		return hint.With(fmt.Errorf("a loop of shims: %s has come back to asb %d times", name, most),
			"a script or a link on PATH starts it through asb; find that and remove it: type -a %s", name)
	}
	return os.Setenv(variable, strconv.Itoa(passes+1))
}
