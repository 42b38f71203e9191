package sandbox

import (
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/text"
)

// maxTold bounds what is remembered of a project's hidden files. The oldest is forgotten, and so told again.
const maxTold = 500

// toldOfOpened lists the files and commands of which the user has been told, oldest first.
type toldOfOpened struct {
	SchemaVersion int      `json:"schemaVersion"`
	Keys          []string `json:"keys"`
}

// openedHidden names the hidden files that a command has opened, and so may have taken for the real ones.
// It does so once for each file and command, and again after a failure or when the file has changed.
func (s aftermath) openedHidden(argv []string, status int) (notices []hint.Notice) {
	p := s.Plan()
	if !slices.ContainsFunc(p.Guards, func(g plan.Guard) bool { return g.Kind == plan.Hide && !g.Sealed }) {
		return nil
	}
	opened := s.backend.Opened()
	if len(opened) == 0 {
		return nil
	}
	file := s.options.State.Project(p.Project.Path).Opened()
	told, _ := store.Read[toldOfOpened](file, 1) // what cannot be read is told again
	var names, flags, others []string
	for _, g := range p.Guards {
		if g.Kind != plan.Hide || g.StandIns || g.Fix == "" || !slices.Contains(opened, g.Path) || showsAll(g) {
			continue
		}
		info, _ := nofollow.Lstat(g.Path)
		key := store.Key(strings.Join(append(commandName(argv), g.Path, info.Stamp()), "\x00"))
		if !slices.Contains(told.Keys, key) {
			told.Keys = append(told.Keys, key)
		} else if status == 0 {
			continue
		}
		names = append(names, strings.TrimPrefix(g.Path, p.Project.Path+"/"))
		if strings.HasPrefix(g.Fix, "--") {
			flags = append(flags, g.Fix)
		} else {
			others = append(others, g.Fix)
		}
	}
	if len(names) == 0 {
		return nil
	}
	_ = store.Write(file, toldOfOpened{1, told.Keys[max(0, len(told.Keys)-maxTold):]})
	return []hint.Notice{{
		Text: "the command opened what is hidden, and did not get all of it: " + text.Some(names),
		Hint: "to show it: " + s.fixFor(flags, others),
	}}
}

func (s aftermath) fixFor(flags, commands []string) string {
	const most = 3
	if len(flags) == 0 {
		return commands[0]
	}
	fix := strings.Join(flags[:min(len(flags), most)], " ")
	if s.options.Origin != nil {
		return "asb grant --name " + s.plan.Name + " " + fix + "; to keep it: " + hint.Save(fix)
	}
	return hint.Save(fix)
}

// showsAll reports whether a guard keeps nothing from the command, as over an empty file.
func showsAll(g plan.Guard) bool {
	content, err := nofollow.ReadFile(g.Path, int64(len(g.Content)))
	return err == nil && string(content) == g.Content
}

// commandName returns as much of a command line as tells npm run build from npm run dev.
func commandName(argv []string) []string {
	const words = 3
	name := slices.DeleteFunc(slices.Clone(argv), func(word string) bool { return strings.HasPrefix(word, "-") })
	return name[:min(len(name), words)]
}
