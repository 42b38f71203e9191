package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/rule"
)

// maxImportDepth is as far as agents follow imports.
const maxImportDepth = 5

// bringAll finds what the agent's instructions and settings lead to. It comes after the secrets are known.
func (f *finder) bringAll() {
	a := f.agent
	for _, extra := range a.Extras {
		dir, each := strings.CutSuffix(extra, "/*")
		place, reason := a.Places[dir], "your "+filepath.Base(dir)+" for "+a.Name
		switch {
		case !place.Exists:
			f.leftOut(f.real(dir), reason, "a sandbox could have linked it")
		case each:
			for _, path := range f.Entries(place.Path, "*") {
				f.bring(path, filepath.Join(dir, filepath.Base(path)), reason)
			}
		default:
			f.add(Brought{Place: place, At: dir, Reason: reason}, true)
		}
	}
	for _, setting := range a.Settings {
		if filepath.Ext(setting.Path) == ".md" && !setting.Memory {
			f.followImports(a.Texts[setting.Path], f.real(setting.Path), setting.Path, 1)
		}
		f.followSettings(a.Documents[setting.Path], filepath.Dir(f.real(setting.Path)), "")
	}
	f.bringLinked()
	f.filesAbove()
	f.projectNeeds()
	f.findUnknown(a.Dirs[0], a.Known())
}

// above returns the files that the agent looks for in the directories above the project, apart from its own.
func (f *finder) above() (paths []string) {
	for dir := range fspath.Parents(f.Project) {
		for name := range strings.FieldsSeq(f.agent.Above) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	own := filepath.Join(f.RealHome, f.agent.Dirs[0])
	return slices.DeleteFunc(paths, func(path string) bool { return fspath.Within(path, own) })
}

// filesAbove leaves those that may hold credentials to settingsToCarry, if they are in the home.
func (f *finder) filesAbove() {
	reason := f.agent.Name + " reads it above the project"
	for _, path := range f.above() {
		copied := document.Structured(path) && fspath.Within(path, f.RealHome)
		if !copied && f.bring(path, "", reason) {
			f.followImports(instructions(f.Place(path).Path), path, "", 1)
		}
	}
}

func instructions(path string) string {
	data, _ := nofollow.ReadFile(path, maxSettings)
	return string(data)
}

// followImports brings what the instructions in file import. at is where file appears in the home, if it has moved.
func (f *finder) followImports(content, file, at string, depth int) {
	reason := "your instructions for " + f.agent.Name + " import it"
	for _, name := range Imports(content) {
		path := f.Expand(filepath.Dir(f.Place(file).Path), name)
		if !fspath.Exists(path) {
			path = f.Expand(filepath.Dir(file), name)
		}
		place, to := f.Place(path), movedWith(at, name)
		if place.Mode.IsRegular() && f.bring(path, to, reason) && depth < maxImportDepth {
			f.followImports(instructions(place.Path), path, to, depth+1)
		}
	}
}

// movedWith returns where a relative import is looked for, by a file that appears at that path in the home.
func movedWith(at, name string) string {
	beside := filepath.Join(filepath.Dir(at), name)
	if at == "" || !filepath.IsLocal(beside) || strings.ContainsAny(name[:1], "/~") {
		return ""
	}
	return beside
}

// projectNeeds speaks of what the project's own files name outside it. A sandbox can write those, so nothing comes.
func (f *finder) projectNeeds() {
	for name := range strings.FieldsSeq(f.agent.Above) {
		file := filepath.Join(f.Project, name)
		for _, imported := range Imports(instructions(file)) {
			path := f.Expand(filepath.Dir(file), imported)
			if f.Place(path).Mode.IsRegular() && !f.Withheld(file) {
				f.leftOut(path, "the project's "+name+" imports it", fromProject)
			}
		}
	}
	for _, setting := range f.agent.Project {
		doc := f.projectSetting(setting)
		f.followSettings(doc, f.Project, setting.Path)
		f.agent.ProjectReplaces = f.agent.ProjectReplaces || doc.Text(f.agent.Note.Replaces) != ""
	}
}

const fromProject = "a project's files bring nothing into view"

// findUnknown lists what is in the agent's real directory and not in its row, so that a new kind of file shows.
func (f *finder) findUnknown(dir string, named []string) {
	a := f.agent
	for _, name := range sight.Names(f.real(dir)) {
		path := filepath.Join(dir, name)
		onHost := f.real(path)
		inRow := rule.MatchesName(named, path) || slices.Contains(named, path+"/*")
		switch {
		case inRow || f.sees(f.Place(onHost).Path):
		case slices.ContainsFunc(named, func(k string) bool { return fspath.Within(k, path) }):
			f.findUnknown(path, named)
		default:
			a.Unknown = append(a.Unknown, onHost)
		}
	}
}
