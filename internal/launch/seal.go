package launch

import (
	"bytes"
	"slices"

	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/tool/tokens"
)

// Seal looks at the project as it is now, as a start of an agent or a package manager would.
func (d *decider) Seal(now plan.Plan) ([]plan.Guard, []hint.Notice, error) {
	if d.facts.Survey == nil {
		return nil, nil, nil
	}
	facts := d.facts.Afresh()
	facts.SealIgnored()
	guards := slices.DeleteFunc(planner.SealedGuards(facts, now.Appearances), func(g plan.Guard) bool {
		return !now.CanRead(g.Path) || holdsStandIn(g.Path, now.Network.Secrets)
	})
	if len(guards) == 0 {
		return nil, nil, nil
	}
	return guards, facts.Notices, facts.Remember()
}

// holdsStandIn is true of a file that a command has written for its own use, as in echo $TOKEN >.npmrc.
func holdsStandIn(path string, secrets []policy.Secret) bool {
	data, _ := nofollow.ReadFile(path, tokens.MaxSize)
	return slices.ContainsFunc(secrets, func(s policy.Secret) bool { return bytes.Contains(data, []byte(s.StandIn)) })
}
