package main

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/sandbox"
	"asb/internal/sandbox/inside"
)

// ownStatus returns the status of the present sandbox. It refuses any flag but those allowed, and
// the name of any other sandbox, whether or not there is one.
func ownStatus(here inside.Here, cmd *cobra.Command, allowed ...string) (sandbox.Status, error) {
	if flags := flagsBeyond(cmd, append(allowed, "json", "name")...); flags != "" {
		return sandbox.Status{}, onlyOutside(cmd.CommandPath() + " " + flags)
	}
	r, err := here.Ask(inside.Query{})
	var status sandbox.Status
	if err == nil {
		err = json.Unmarshal(r.Status, &status)
	}
	if name, _ := cmd.Flags().GetString("name"); err == nil && name != "" && name != status.Name {
		err = onlyOutside("naming another sandbox")
	}
	return status, err
}

// request asks the user for more, and waits for the answer.
func request(con *console, here inside.Here, cmd *cobra.Command, given config.Grants) error {
	status, err := ownStatus(here, cmd, append(config.Grantable(), "dry-run")...)
	if err != nil {
		return err
	}
	report := grantReport{Name: status.Name}
	if report.Grants, err = cleanGrants(given); err != nil {
		return err
	}
	report.DryRun, _ = cmd.Flags().GetBool("dry-run")
	asJSON, _ := cmd.Flags().GetBool("json")
	switch {
	case !report.DryRun:
		_, err = here.Ask(inside.Query{Grants: report.Grants})
	case !asJSON:
		con.out.linef("would ask the user for %s", report.Grants)
		return nil
	}
	if err != nil {
		return err
	}
	return report.print(con, asJSON)
}

func allowHere(con *console, here inside.Here) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && cmd.Flags().NFlag() == 0 {
			return hint.With(errors.New("nothing to allow"), "for example: asb allow api.example.com")
		}
		var grants config.Grants
		for _, arg := range args {
			grants = append(grants, config.Grant{Flag: config.GrantAllow, Value: arg})
		}
		return request(con, here, cmd, grants)
	}
}

// whyHere resolves a path in the sandbox's own view, as the host resolves nothing for it.
func whyHere(here inside.Here, cmd *cobra.Command, subject string) (answer, error) {
	if flags := flagsBeyond(cmd, "json"); flags != "" {
		return answer{}, onlyOutside("asb why " + flags)
	}
	if isPath(subject) {
		var err error
		if subject, err = config.RealPath(subject); err != nil {
			return answer{}, err
		}
	}
	r, err := here.Ask(inside.Query{Why: subject})
	return answer(r.Why), err
}

// Explain answers a command in the sandbox. It looks at no file, and names none of the user's configs.
func (l *launcher) Explain(now plan.Plan, subject string) (_ inside.Explanation, err error) {
	e := explainer{Plan: now}
	var a answer
	if filepath.IsAbs(subject) {
		a = e.answerPath(planner.OnHost(now, filepath.Clean(subject)))
	} else {
		a, err = e.explainName(subject)
	}
	if a.Kind == "host" && !now.Network.Enabled {
		a.Reason = "the network is off"
	}
	flags, isFlag := strings.CutPrefix(strings.TrimSuffix(a.Fix, " CMD"), "asb exec --")
	name, _, _ := strings.Cut(flags, " ")
	switch {
	case isFlag && slices.Contains(config.Grantable(), name):
		a.Fix = "asb grant --" + flags
	case a.Fix != "" && (!strings.HasPrefix(a.Fix, "asb allow ") || strings.Contains(a.Fix, " --")):
		a.Fix = "only the user can, outside: " + a.Fix
	}
	return inside.Explanation(a), err
}
