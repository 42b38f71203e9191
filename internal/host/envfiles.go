package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/survey"
	"asb/internal/text"
)

// hideEnvFiles hides what the survey has found so far, and whatever an earlier one did. It is called
// again for the roots that come into view later.
func (g *gatherer) hideEnvFiles() error {
	found := slices.DeleteFunc(g.Survey.FindIn(g.inView(), survey.EnvFile), func(path string) bool {
		return !survey.IsEnvFile(filepath.Base(path))
	})
	if len(found) > survey.MaxHidden {
		err := fmt.Errorf("there are %d .env files in view, and the limit is %d", len(found), survey.MaxHidden)
		return hint.With(err, "see them: find %s -name '.env*'", text.Quote(filepath.Dir(found[len(found)/2])))
	}
	g.learnEnvFiles(found)
	shown := g.shownThroughLinks(found)
	for _, share := range g.Shares {
		shown[share.Path] = shown[share.Path] || !fspath.Within(share.Path, g.Project.Path) // the user named the file
	}
	toHide := func(path string) bool { return !g.Shown(path) && !shown[path] && stillThere(&g.read, path) }
	g.Hidden = nil
	for _, path := range g.memory.Hidden {
		if toHide(path) {
			g.Hidden = append(g.Hidden, path)
		}
	}
	for _, path := range g.memory.Tracked {
		if sum, ok := g.gitHas(path); !ok && toHide(path) {
			g.Hidden = append(g.Hidden, path)
			g.Once("changed "+sum, g.relative(path)+" is hidden from the sandbox while it holds what git does not have",
				"to show it: "+hint.Save(g.hiding.ShowFlag(path)))
		}
	}
	return nil
}

// tellOfEnvFiles names those that are hidden for the first time.
func (g *gatherer) tellOfEnvFiles() {
	var told []string // with the tool or the agent that brought them into view
	for _, secret := range g.Packages.Secrets {
		told = append(told, secret.Path)
	}
	if g.Agent != nil {
		for _, brought := range g.Agent.Brought {
			told = append(told, brought.Hidden...)
		}
	}
	fresh := slices.DeleteFunc(g.newEnvFiles, func(path string) bool {
		_, hidden := slices.BinarySearch(g.Hidden, path)
		return !hidden || g.isSecret(path) || slices.Contains(told, path)
	})
	if len(fresh) > 0 {
		g.Notices = append(g.Notices, hint.Notice{
			Text: "hidden from the sandbox: " + text.Some(g.relatives(fresh)),
			Hint: "to show it: " + hint.Save(g.hiding.ShowFlag(fresh[0])),
		})
	}
}

// learnEnvFiles takes a link for the file that it leads to, unless that is the system's.
func (g *gatherer) learnEnvFiles(found []string) {
	known := map[string]bool{}
	for _, path := range slices.Concat(g.memory.Hidden, g.memory.Tracked) {
		known[path] = true
	}
	for _, path := range found {
		file := g.read.Place(path)
		systems := file.Path != path && g.inSystem(file.Path) && !fspath.Within(file.Path, g.Project.Path)
		if !file.Exists || !file.Mode.IsRegular() || known[file.Path] || systems {
			continue
		}
		known[file.Path], g.stale = true, true
		if g.trackedAtFirstSight(file.Path) {
			g.memory.Tracked = append(g.memory.Tracked, file.Path)
		} else {
			g.memory.Hidden, g.newEnvFiles = append(g.memory.Hidden, file.Path), append(g.newEnvFiles, file.Path)
		}
	}
}

// shownThroughLinks returns the files that allow_read names by a link that no sandbox made.
func (g *gatherer) shownThroughLinks(found []string) map[string]bool {
	shown := map[string]bool{}
	for _, path := range found {
		if !g.Shown(path) {
			continue
		}
		if file, ok := g.read.Genuine(path); ok {
			shown[file.Path] = true
		}
	}
	return shown
}

// stillThere counts a file in a closed directory, which a command can open again.
func stillThere(read *exposure.Reader, path string) bool {
	file, err := read.Resolve(path)
	isFile := file.Exists && file.Mode.IsRegular()
	return len(file.Links) == 0 && (isFile || errors.Is(err, fs.ErrPermission))
}
