package host

import (
	"path/filepath"
	"slices"

	"asb/internal/lend/survey"
	"asb/internal/rule"
	"asb/internal/text"
)

// maxLookalikes bounds the files whose content is read at one start.
const maxLookalikes = 50

// nameLookalikes names, once each, the untracked files that look like secrets and are in view. It
// comes after everything that hides.
func (g *gatherer) nameLookalikes() error {
	var names, patterns []string
	read := 0
	for _, path := range g.Survey.FindIn(g.shared(), survey.Lookalike) {
		told := slices.Contains(g.memory.Told, "secret "+path)
		if told || g.withheld(path) || g.Shown(path) || g.covered(path) {
			continue
		}
		if !survey.IsSecretStore(filepath.Base(path)) {
			read++
			if read > maxLookalikes || !survey.HoldsCredential(path) {
				continue
			}
		}
		g.learn(&g.memory.Told, "secret "+path)
		if !g.tracker.Tracks(path) && g.read.Place(path).Mode.IsRegular() {
			names, patterns = append(names, g.relative(path)), append(patterns, rule.QuotePath(path))
		}
	}
	if len(names) > 0 {
		g.warn("these look like secrets, and the sandbox can read them: "+text.Some(names),
			"to hide them all from now on: asb block-path "+text.Command(patterns))
	}
	return nil
}
