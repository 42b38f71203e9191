package main

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/sandbox/inside"
	"asb/internal/text"
)

// An answer is what `asb why` reports.
type answer inside.Explanation

// An explainer reads answers off the Plan, and finds the settings behind them.
type explainer struct {
	plan.Plan
	values []config.Value
}

func whyCommand(con *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "why [flags] HOST[:PORT] | PATH | '$VAR'",
		Short:   "Say whether a host, a path or a variable is in reach, and by which rule",
		Example: "  asb why example.com:443\n  asb why ~/.ssh\n  asb why --agent claude '$ANTHROPIC_API_KEY'",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.Trim(args[0], "${}") == "" {
				return hint.With(errors.New("name one host, path or variable"),
					"quote a variable, or the shell replaces it: asb why '$VAR'")
			}
			return nil
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	flags := addSettingFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a, err := why(con, cmd, flags, args[0])
		if err != nil {
			return err
		}
		if asJSON {
			err = printJSON(con, a)
		} else {
			a.print(con.out)
		}
		if err == nil && !a.Allowed {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

func why(con *console, cmd *cobra.Command, flags *config.Flags, subject string) (answer, error) {
	if here := inside.Enclosing(); here != "" {
		return whyHere(here, cmd, subject)
	}
	e, err := newExplainer(con, flags)
	if err != nil {
		return answer{}, err
	}
	if !isPath(subject) {
		return e.explainName(subject)
	}
	path, err := config.RealPath(subject)
	return e.answerPath(path), err
}

func isPath(subject string) bool {
	if _, err := netip.ParsePrefix(subject); err == nil || strings.HasPrefix(subject, "$") {
		return false
	}
	_, err := os.Lstat(subject)
	hasDirectory := strings.Contains(subject, "/") && !strings.Contains(subject, "://")
	return err == nil || strings.IndexAny(subject, "/.~") == 0 || hasDirectory
}

func newExplainer(con *console, flags *config.Flags) (e explainer, err error) {
	l := newLauncher(con, nil)
	l.Flags = flags
	e.Plan, err = l.Describe(func(loaded *config.Loaded) {
		warnPending(con, loaded)
		e.values = loaded.Values()
	})
	return e, err
}

// explainName answers for a variable or a host.
func (e explainer) explainName(subject string) (answer, error) {
	if name, ok := strings.CutPrefix(subject, "$"); ok {
		name = strings.Trim(name, "{}")
		return e.answerFrom("variable", "$"+name, planner.ExplainEnv(e.Plan, name)), nil
	}
	if prefix, err := netip.ParsePrefix(subject); err == nil {
		return answer{}, hint.With(fmt.Errorf("%s is a range", subject), "ask about one address: asb why %s",
			prefix.Addr().Next())
	}
	return e.explainHost(subject)
}

func (e explainer) answerPath(path string) answer {
	a := e.answerFrom("path", path, planner.ExplainPath(e.Plan, path))
	if !a.Allowed && strings.Contains(path+"/", "/.ssh/") {
		a.Notes = []string{"with --ssh-agent, ssh and git can use your keys without reading them"}
	}
	return a
}

func (e explainer) answerFrom(kind, subject string, x planner.Explanation) answer {
	a := answer{
		Subject:  subject,
		Kind:     kind,
		Allowed:  x.Allowed(),
		Decision: string(x.Access),
		Reason:   x.Reason,
		Fix:      x.Fix,
	}
	if v, ok := e.find(
		config.KeyDenyRead,
		func(pattern string) bool { return strings.HasSuffix(a.Fix, "--remove "+text.Quote(pattern)) },
	); ok {
		a.Reason, a.Fix = a.Reason+" ("+v.Origin.String()+")", v.Undo()
	}
	if strings.HasPrefix(a.Fix, "--") {
		a.Fix = "asb exec " + a.Fix + " CMD"
	}
	return a
}

// find returns the most specific value of key for which match holds.
func (e explainer) find(key string, match func(string) bool) (found config.Value, ok bool) {
	for _, v := range e.values {
		if v.Key == key && match(v.Text) {
			found, ok = v, true
		}
	}
	return found, ok
}

func (a answer) print(out stream) {
	colour := red
	if a.Allowed {
		colour = green
	}
	fmt.Fprintf(out, "%s: %s\n", out.paint(bold, a.Subject), out.paint(colour, a.Decision))
	for _, line := range append([]string{a.Reason}, a.Notes...) {
		out.linef("  %s", line)
	}
	if a.Fix != "" {
		out.linef("  to change that: %s", a.Fix)
	}
}
