package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"asb/internal/config"
)

func configCommand(con *console) *cobra.Command {
	var asJSON, longLived, schema bool
	cmd := &cobra.Command{
		Use:   "config [flags] [-- CMD…]",
		Short: "Print the settings in force, and where each comes from",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() == 0 {
				return nil
			}
			return cobra.NoArgs(cmd, args)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&longLived, "start", false, "use the defaults of asb start")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the config's JSON Schema, for editors")
	flags := addSettingFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if schema {
			return printJSON(con, config.JSONSchema())
		}
		sources, err := findSources(flags, false)
		if err != nil {
			return err
		}
		sources.LongLived, sources.Command = longLived, args
		loaded, err := config.Load(sources)
		if err != nil {
			return err
		}
		warnPending(con, loaded)
		if policy := loaded.Policy(); policy != nil {
			loaded.Files = append(loaded.Files, policy)
		}
		if asJSON {
			return printJSON(con, struct {
				Files   []*config.File `json:"files"`
				Values  []config.Value `json:"values"`
				Profile string         `json:"profile,omitempty"`
			}{loaded.Files, loaded.Values(), loaded.Settings.Profile})
		}
		printValues(con.out, loaded)
		return nil
	}
	return cmd
}

func printValues(out stream, loaded *config.Loaded) {
	for _, file := range loaded.Files {
		fmt.Fprintln(out, out.paint(dim, "# "+string(file.Layer)+": "+file.Path+" ("+fileState(file)+")"))
	}
	if name := loaded.Settings.Profile; name != "" {
		fmt.Fprintln(out, out.paint(dim, "# profile: "+name))
	}
	keyWidth, valueWidth, values := 0, 0, loaded.Values()
	for _, v := range values {
		keyWidth, valueWidth = max(keyWidth, len(v.Key)), max(valueWidth, min(len(v.Text), 32))
	}
	for _, v := range values {
		if line := fmt.Sprintf(
			"%-*s  %-*s  %s",
			keyWidth,
			v.Key,
			valueWidth,
			v.Text,
			v.Origin,
		); v.Origin.Layer == config.LayerDefault {
			fmt.Fprintln(out, out.paint(dim, line))
		} else {
			out.linef("%s", line)
		}
	}
}

func fileState(file *config.File) string {
	switch {
	case file.Layer == config.LayerPolicy:
		return "root's"
	case len(file.Held) > 0:
		return "changed, and not approved"
	case !file.Exists:
		return "not there"
	case file.Pending():
		return "not approved"
	case file.Approved:
		return "approved"
	case file.Exposed:
		return "needs no approval"
	}
	return "yours"
}

func initCommand(con *console) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "init [flags]",
		Short: "Write a commented config, never over one",
		Args:  cobra.NoArgs,
	}
	file := addLayerFlags(cmd, "write")
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "print it instead")
	flags := addConfigFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if dryRun {
			_, err := con.out.WriteString(config.Template(file.layer()))
			return err
		}
		sources, err := findSources(flags, file.layer() != config.LayerUser)
		if err != nil {
			return err
		}
		path, err := config.Create(sources, file.layer())
		if err == nil {
			con.out.linef("wrote %s", path)
		}
		return err
	}
	return cmd
}
