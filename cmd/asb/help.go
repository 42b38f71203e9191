package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// firstScreen is asb --help. It fits 24 lines of 80 columns, with the prompt after it.
const firstScreen = `Run a command with the project in reach and the rest of your account out of it.

  asb [flags] CMD…          run CMD in place, as in: asb npm install, asb claude
  asb undo                  revert what an agent did in place
  asb run [flags] CMD…      run CMD on a private copy of the project
  asb diff, asb apply       read that run's changes, and bring them over
  asb start, sh, stop       keep a sandbox up, open a shell in it, end it
  asb why HOST|PATH         say whether it is in reach, and by which rule
  asb allow HOST            allow a host from now on
  asb shim add CMD…         make CMD start in asb by itself
  asb doctor                check this machine

Everyday flags, which go before CMD:
  --allow HOST              let it reach a host
  --no-network              cut the network off
  --publish PORT            reach its server from this machine
  --host-port PORT          let it reach a server on this machine
  --ro PATH, --rw PATH      show a path outside the project
  --show FILE               show a hidden file, such as .env
  --env NAME                pass a variable

Every flag: asb exec --help    Every command: asb help --all
`

// A flagGroup is a heading in the help of a command that takes the flags of a sandbox.
type flagGroup struct{ title, names string }

func flagGroups() []flagGroup {
	return []flagGroup{
		{"Files", "ro rw hide show read-only home socket device tmp-exec image snapshot"},
		{"Network", "allow deny ask no-network publish host-port add-host uploads push-to"},
		{"Variables and keys", "env secret ssh-agent"},
		{"Agents", "agent ide clipboard"},
		{"Limits", "cpus memory pids timeout"},
		{"Settings and output", "name profile config trace quiet dry-run json platform"},
	}
}

// addHelp shortens the root's help to one screen, and groups the flags of a sandbox.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	all := help.Flags().Bool("all", false, "list every command")
	standard := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		switch out := cmd.OutOrStdout(); {
		case cmd == root && *all:
			fmt.Fprint(out, everyCommand(root))
		case cmd == root:
			fmt.Fprint(out, firstScreen)
		case cmd.Flags().Lookup("memory") != nil:
			fmt.Fprint(out, groupedHelp(cmd))
		default:
			standard(cmd, args)
		}
	})
}

func everyCommand(root *cobra.Command) string {
	var b strings.Builder
	for _, group := range root.Groups() {
		fmt.Fprintln(&b, group.Title)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				fmt.Fprintf(&b, "  %-14s %s\n", cmd.Name(), cmd.Short)
			}
		}
		fmt.Fprintln(&b)
	}
	return b.String() + "For one command: asb help COMMAND\n"
}

// groupedHelp lists every flag of cmd. Those that no group names are its own, and come first.
func groupedHelp(cmd *cobra.Command) string {
	text := fmt.Sprintf("%s\n\nUsage:\n  %s\n", cmd.Short, cmd.UseLine())
	if cmd.HasExample() {
		text += "\nExamples:\n" + cmd.Example + "\n"
	}
	groups := append([]flagGroup{{title: "Flags"}}, flagGroups()...)
	for i, group := range groups {
		set := new(pflag.FlagSet)
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			named := func(g flagGroup) bool { return slices.Contains(strings.Fields(g.names), f.Name) }
			if max(slices.IndexFunc(groups, named), 0) == i {
				set.AddFlag(f)
			}
		})
		text += "\n" + group.title + ":\n" + set.FlagUsagesWrapped(80)
	}
	return text
}
