package launch

import (
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/text"
)

// nameNewOmissions names the variables that are withheld for the first time in the project, and those
// that a build would have shipped. It comes before the project is remembered.
func (l *Launch) nameNewOmissions(p plan.Plan) {
	l.nameOmissions(p.Variables.Omitted, func(o plan.Omission) bool {
		return l.facts.IsNews("variable "+o.Name) || o.Published
	})
}

// nameOmissionsAfter names them again if the command failed, and not because it was interrupted.
func (l *Launch) nameOmissionsAfter(status int, omitted []plan.Omission) {
	const interrupted = 130
	l.nameOmissions(omitted, func(plan.Omission) bool { return status != 0 && status != interrupted })
}

func (l *Launch) nameOmissions(omitted []plan.Omission, due func(plan.Omission) bool) {
	var withheld, stripped, said []string
	for _, o := range omitted {
		switch {
		case strings.HasPrefix(o.Name, "BASH_FUNC_"): // an exported function, which no flag can name
		case !due(o):
		case o.Password:
			stripped = append(stripped, o.Name)
		default:
			withheld = append(withheld, o.Name)
		}
	}
	if withheld != nil {
		said = append(said, "variables withheld from the command: "+strings.Join(withheld, ", "))
	}
	if stripped != nil {
		said = append(said, "passed without a password: "+strings.Join(stripped, ", "))
	}
	if names := slices.Concat(withheld, stripped); len(names) > 0 {
		l.User.Notice(hint.Notice{
			Text: strings.Join(said, "; "), Hint: "to pass one as it is: --env " + text.Quote(names[0]),
		})
	}
}
