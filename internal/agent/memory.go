package agent

import (
	"path/filepath"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/document"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
)

// memory returns patterns for the files in which the agent remembers this project, and no other.
func (f *finder) memory() (settings []known.Setting) {
	if f.Settings.Agent.Shared {
		return nil
	}
	roots := []string{f.Project}
	if main, linked := strings.CutSuffix(f.CommonDir, "/.git"); linked && main != f.Project {
		roots = append(roots, main) // its work trees share one
	}
	for _, root := range roots {
		names := strings.NewReplacer("{slug}", slug(root), "{marked}", f.marked(root))
		for pattern := range strings.FieldsSeq(f.agent.Memory) {
			if path := names.Replace(pattern); !strings.Contains(path, "//") {
				settings = append(settings, known.Setting{Path: path, Memory: true})
			}
		}
	}
	return settings
}

// slug is a directory's path with a dash for all but ASCII's letters and digits.
func slug(dir string) string {
	return strings.Map(func(r rune) rune {
		if isLetter := 'a' <= r|0x20 && r|0x20 <= 'z'; isLetter || ('0' <= r && r <= '9') {
			return r
		}
		return '-'
	}, dir)
}

// marked returns the name of the agent's directory that says it is root's, or "".
func (f *finder) marked(root string) string {
	above, _, ok := strings.Cut(f.agent.Memory, "/{marked}/")
	if !ok {
		return ""
	}
	for _, path := range f.Entries(f.real(above), "*/.project_root") {
		if data, _ := nofollow.ReadFile(path, sight.MaxSettings); strings.TrimSpace(string(data)) == root {
			return filepath.Base(filepath.Dir(path))
		}
	}
	return ""
}

// bringLinked brings the plugins and extensions that the user has linked from a directory of their own.
func (f *finder) bringLinked() {
	a := f.agent
	for _, link := range a.Links {
		for _, file := range f.Entries(f.real(a.Dirs[0]), link.File) {
			content, _ := f.ReadUnlessWithheld(file, sight.MaxSettings)
			doc, _ := document.Parse(file, content)
			doc.Walk(func(table document.Document, key string) {
				path := table.Text(key)
				isCopied := table.Text("type") == "local" // an extension that was installed from there
				named := filepath.IsAbs(path) && strings.Contains(" "+link.Keys+" ", " "+key+" ")
				if named && !isCopied && !f.sees(f.Place(path).Path) {
					f.bring(path, "", "a plugin that you linked for "+a.Name)
				}
			})
		}
	}
}
