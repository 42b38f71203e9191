package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox"
	"asb/internal/sandbox/inside"
)

// A grantReport is what `asb grant` reports.
type grantReport struct {
	Name   string        `json:"name"`
	Grants config.Grants `json:"grants"`
	DryRun bool          `json:"dryRun"`
	plan.Change
}

func grantCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "grant FLAGS",
		Short:   "Give a running sandbox more paths, hosts or ports; inside one, ask the user for them",
		Example: "  asb grant --ro ../lib --allow api.example.com\n  asb grant --save --host-port 5432",
		Args:    cobra.NoArgs,
	}
	t := addTarget(con, cmd)
	var given config.Grants
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	addSettingFlags(settings)
	for _, name := range config.Grantable() {
		f := settings.Lookup(name)
		f.Value = notedValue{
			f.Value,
			func(value string) { given = append(given, config.Grant{Flag: name, Value: value}) },
		}
		cmd.Flags().AddFlag(f)
	}
	cmd.Flags().BoolVarP(&t.DryRun, "dry-run", "n", false, "say what would be granted")
	cmd.Flags().BoolVar(&t.json, "json", false, "print JSON")
	save := cmd.Flags().Bool("save", false, "keep it in your own settings for this project; no sandbox need be running")
	cmd.RunE = func(*cobra.Command, []string) error {
		if here := inside.Enclosing(); here != "" {
			return request(con, here, cmd, given)
		}
		if *save {
			return t.save(given)
		}
		return t.grant(given)
	}
	return cmd
}

func cleanGrants(given config.Grants) (config.Grants, error) {
	if len(given) == 0 {
		return nil, hint.With(errors.New("nothing to grant"),
			"for example: asb grant --ro ../lib --allow api.example.com")
	}
	return given.Clean("")
}

func (t *target) grant(given config.Grants) error {
	grants, err := cleanGrants(given)
	if err != nil {
		return err
	}
	remote, err := t.Running(t.name)
	if err != nil {
		return err
	}
	change, err := remote.Grant(sandbox.GrantRequest{Grants: grants, DryRun: t.DryRun})
	if err != nil {
		return orStartIt(err)
	}
	return grantReport{remote.Name, grants, t.DryRun, change}.print(t.con, t.json)
}

func (r grantReport) print(con *console, asJSON bool) error {
	if asJSON {
		return printJSON(con, r)
	}
	did := "granted"
	if r.DryRun {
		did = "would grant"
	}
	con.out.linef("%s %s to %s, for as long as it runs", did, r.Grants, r.Name)
	for _, g := range r.Lifted {
		con.out.linef("  shown: %s", g.Path)
	}
	for _, g := range r.Guards {
		if g.Kind == plan.Hide {
			con.out.linef("  hidden: %s (%s)", g.Path, g.Reason)
		}
	}
	for _, n := range r.Notices {
		con.notice(n)
	}
	return nil
}
