package tool

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
	"asb/internal/tool/known"
)

// ReadSettings returns the text of each known.Settings that the user has, by its Path.
func ReadSettings(h sight.Host, on plan.Platform) map[string]string {
	texts := map[string]string{}
	for _, t := range known.All() {
		for _, file := range t.Settings {
			readAbove(h, file, texts)
			for _, source := range sources(file, on) {
				content, ok := h.ReadOwn(locate(h, t, source), sight.MaxSettings)
				if ok && file.Merges {
					texts[file.Path] += strings.TrimPrefix(content, "\ufeff") + "\n"
				} else if ok {
					texts[file.Path] = content
					break
				}
			}
		}
	}
	for _, file := range known.Terminal().Settings {
		maskKeys(h, texts, file.Path)
	}
	return texts
}

func sources(file known.Settings, on plan.Platform) []known.Source {
	switch {
	case file.From != nil:
		return file.From
	case on == plan.Darwin && file.DarwinPath != "":
		return []known.Source{{Path: file.DarwinPath}}
	}
	return []known.Source{{Path: file.Path}}
}

// readAbove adds the files that a tool finds above the project, by their paths in the home. One that is
// missing is empty, so that an earlier copy goes. Outside the home there is no place for a copy, so it warns.
func readAbove(h sight.Host, file known.Settings, texts map[string]string) {
	if file.Above == "" {
		return
	}
	for dir := range fspath.Parents(h.Project) {
		path := filepath.Join(dir, file.Above)
		carried := path == filepath.Join(h.RealHome, file.Path)
		if dir == h.Project || carried || h.InShare(path) || h.InSystem(path) {
			continue
		}
		if name, inHome := strings.CutPrefix(path, h.RealHome+"/"); inHome {
			texts[name], _ = h.ReadOwn(path, sight.MaxSettings)
			continue
		}
		data, _ := nofollow.ReadFile(h.Place(path).Path, sight.MaxSettings)
		if keys := file.Restricted(string(data)); keys != nil {
			h.Warn(fmt.Sprintf("%s is out of view, so its %s does not hold inside", path, strings.Join(keys, ", ")),
				"move that to ~/"+file.Path+", or show the file, with any token in it: "+
					hint.Save("--ro "+text.Quote(path)))
		}
	}
}

// locate returns the path that a source stands for, or "".
func locate(h sight.Host, t known.Toolchain, source known.Source) string {
	switch {
	case h.Env[source.Unless] != "", source.Env != "" && h.Env[source.Env] == "":
		return ""
	case source.Active && h.IsWritable(h.Place(h.Env[source.Env]).Path): // in view, and the project's
		return ""
	case source.Env != "":
		return filepath.Join(h.Env[source.Env], source.Path)
	case source.Program == "":
		return RealPath(h.Reader, t, source.Path)
	}
	for _, dir := range filepath.SplitList(h.Env["PATH"]) {
		program, ok := h.Genuine(filepath.Join(dir, source.Program))
		if ok && !h.IsWritable(program.Path) {
			return filepath.Join(program.Path, source.Path)
		}
	}
	return ""
}

// RealPath returns where the user has a file that a toolchain's row names. A variable such as CARGO_HOME
// may have moved it.
func RealPath(read exposure.Reader, t known.Toolchain, path string) string {
	for _, root := range t.Roots {
		rest, inRoot := strings.CutPrefix(path, root.Paths+"/")
		if moved := read.Env[root.Env]; inRoot && root.Paths != "" && filepath.IsAbs(moved) {
			return filepath.Join(moved, rest)
		}
	}
	return read.InHome(path)
}

// maskKeys takes the keys out of an editor's or a pager's settings, which are otherwise carried whole.
func maskKeys(h sight.Host, texts map[string]string, name string) {
	content := texts[name]
	if content != "" && h.Withheld(h.Place(h.InHome(name)).Path) {
		delete(texts, name)
		return
	}
	for _, span := range slices.Backward(credential.Find(content)) {
		content = content[:span.Start] + "withheld" + content[span.End:]
		texts[name] = content
		h.Once("key in "+name, "~/"+name+" is carried in without what looks like a key", "")
	}
}
