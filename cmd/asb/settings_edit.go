package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asb/guardian/audit"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
)

// A listEditor is a command that adds to one list of a config, or removes from it.
type listEditor struct {
	key, operands, short, example string
	network                       bool
}

func listEditors() []listEditor {
	return []listEditor{
		{
			config.KeyAllow,
			"RULE…",
			"Allow destinations, in running sandboxes too",
			"api.example.com '*.example.org'",
			true,
		},
		{config.KeyDenyList, "RULE…", "Deny destinations, in running sandboxes too", "uploads.example.com", true},
		{config.KeyAllowedCommands, "COMMAND…", "Add to the only commands that asb starts", "'npm test'", false},
		{config.KeyEnvAllow, "NAME…", "Pass variables into sandboxes", "DATABASE_URL 'MYAPP_*'", false},
		{config.KeyDenyRead, "PATTERN…", "Hide files from sandboxes", "'secrets/**' '*.pem'", false},
	}
}

func (e listEditor) command(con *console) *cobra.Command {
	var (
		edit   = config.Edit{Key: e.key}
		rules  ruleFlags
		asJSON bool
	)
	name := config.EditCommand(e.key)
	cmd := &cobra.Command{
		Use:     name + " [flags] " + e.operands,
		Short:   e.short,
		Example: "  asb " + name + " " + e.example,
	}
	file := addLayerFlags(cmd, "edit")
	cmd.Flags().BoolVar(&edit.Remove, "remove", false, "remove instead of adding")
	cmd.Flags().BoolVarP(&edit.DryRun, "dry-run", "n", false, "only say what would change")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	if e.network {
		rules.register(cmd)
	}
	flags := addConfigFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		sources, err := findSources(flags, file.layer() != config.LayerUser)
		if err != nil {
			return err
		}
		if e.key == config.KeyAllowedCommands {
			args = joinWords(args)
		}
		more, err := rules.values()
		if err != nil {
			return err
		}
		if rules.fromLog {
			chosen, err := rules.chooseFromLog(con, name, sources, edit)
			if err != nil || len(chosen)+len(args)+len(more) == 0 {
				return err
			}
			more = append(more, chosen...)
		}
		edit.Layer, edit.Values = file.layer(), append(args, more...)
		if len(edit.Values) == 0 {
			return hint.With(errors.New("nothing to add or remove"), "for example: asb %s %s", name, e.example)
		}
		return e.apply(con, sources, edit, asJSON)
	}
	return cmd
}

func (e listEditor) apply(con *console, sources config.Sources, edit config.Edit, asJSON bool) error {
	result, err := edit.Apply(sources)
	if err != nil {
		return err
	}
	var missed error
	if e.network && !edit.DryRun {
		missed = newSite(con).Sandboxes().ReloadAll()
	}
	if asJSON {
		err = printJSON(con, result)
	} else {
		printEdit(con.out, edit, result)
	}
	warnPending(con, result.Loaded)
	for _, notice := range result.Notices {
		con.notice(notice)
	}
	return errors.Join(err, missed)
}

// joinWords reads an unquoted npm test as one command: as two, it would admit far more.
func joinWords(args []string) []string {
	if len(args) < 2 || strings.Contains(strings.Join(args, ""), " ") {
		return args
	}
	return []string{strings.Join(args, " ")}
}

func printEdit(out stream, edit config.Edit, result config.Edited) {
	did, would, unchanged := "added %s to", "would add %s to", "%s is already in"
	if edit.Remove {
		did, would, unchanged = "removed %s from", "would remove %s from", "%s is not in"
	}
	if edit.DryRun {
		did = would
	}
	for _, value := range result.Changed {
		out.linef(did+" %s in %s", text.Quote(value), edit.Key, result.File.Name())
	}
	for _, value := range result.Unchanged {
		out.linef(unchanged+" %s in %s", text.Quote(value), edit.Key, result.File.Name())
	}
}

// ruleFlags are the other ways to name a network rule.
type ruleFlags struct {
	domains, cidrs []string
	fromLog, yes   bool
}

func (r *ruleFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&r.domains, "domain", nil, "a rule that must be a `NAME`")
	cmd.Flags().StringSliceVar(&r.cidrs, "cidr", nil, "a rule that must be an address or a `CIDR`")
	cmd.Flags().
		BoolVar(&r.fromLog, "from-log", false, "offer each destination that this project's last sandbox was refused")
	cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "with --from-log: take them all")
}

func (r *ruleFlags) values() ([]string, error) {
	values := slices.Concat(r.domains, r.cidrs)
	for i, value := range values {
		host, err := rule.ParseHost(value)
		switch isDomain := i < len(r.domains); {
		case err != nil:
			return nil, err
		case isDomain && host.Name == "":
			return nil, hint.With(fmt.Errorf("%s is not a name", host), "use --cidr")
		case !isDomain && host.Name != "":
			return nil, hint.With(fmt.Errorf("%s is not an address or a CIDR", host), "use --domain")
		}
	}
	return values, nil
}

// chooseFromLog asks about each destination. With no terminal it takes only the last.
func (r *ruleFlags) chooseFromLog(
	con *console,
	verb string,
	sources config.Sources,
	edit config.Edit,
) ([]string, error) {
	refused, err := audit.LastRefused(sources.State, sources.Project)
	last := len(refused) - 1
	switch {
	case err != nil:
		return nil, err
	case last < 0:
		return nil, hint.With(
			errors.New("the log holds no blocked destination of this project that a rule would allow"),
			"see: asb logs --blocked",
		)
	case r.yes, con.canAsk() && edit.DryRun:
		return refused, nil
	case con.canAsk():
		if edit.Remove {
			verb += " --remove"
		}
		return slices.DeleteFunc(refused, func(dest string) bool { return !con.confirm(verb + " " + dest + "?") }), nil
	case last > 0:
		con.notice(
			hint.Notice{
				Text: "that sandbox was also refused " + text.Some(refused[:last]),
				Hint: "to take them all, add --yes",
			},
		)
	}
	return refused[last:], nil
}
