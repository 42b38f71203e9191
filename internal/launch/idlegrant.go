package launch

import (
	"fmt"
	"path/filepath"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/planner"
)

// checkEffect guarantees that a grant of a path is not reported as made while the path stays hidden.
// It adds a warning to a change that changes nothing.
func checkEffect(now plan.Plan, c *plan.Change, grants config.Grants) error {
	after := now.With(*c)
	for _, path := range grants.Values(config.GrantRead, config.GrantWrite, config.GrantShow) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(now.Project.Path, path)
		}
		place := fspath.Find(path)
		if why := planner.ExplainPath(after, place.Path); place.Exists && why.Access == planner.Hidden {
			err := fmt.Errorf("%s would stay hidden: %s", place.Path, why.Reason)
			if why.Fix == "" {
				return err
			}
			return hint.With(err, "what lifts that: %s", why.Fix)
		}
	}
	onlyPaths := len(grants.Values(config.GrantRead, config.GrantWrite, config.GrantShow)) == len(grants)
	if onlyPaths && len(c.Mounts)+len(c.Lifted) == 0 {
		c.Notices = append(c.Notices, hint.Notice{
			Warning: true,
			Text:    fmt.Sprintf("%s changes nothing now: the sandbox has that already, or no file fits", grants),
			Hint:    "to see how a path stands: asb why PATH",
		})
	}
	return nil
}
