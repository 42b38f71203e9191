package tool

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/text"
	"asb/internal/tool/known"
)

// ReadStartup returns the text of the shell's start-up files, and the tools with the directories from which
// those load more. They go in whole, so each that seems to hold a key is named.
func ReadStartup(h sight.Host, tools []Dir) (map[string]string, []Dir) {
	f, texts := &finder{Host: h, Found: Found{Dirs: tools}}, map[string]string{}
	var keyed []string
	for name := range strings.FieldsSeq(known.StartupFiles) {
		texts[name], _ = h.ReadUnlessWithheld(h.InHome(name), sight.MaxSettings)
		if credential.Find(texts[name]) != nil {
			keyed = append(keyed, h.InHome(name))
		}
	}
	keyless := func(path string) bool {
		data, _ := nofollow.ReadFile(path, sight.MaxSettings)
		return h.Withheld(path) || credential.Find(string(data)) == nil
	}
	for _, dir := range known.StartupDirs() {
		place, ok := h.Genuine(filepath.Join(h.Home, dir.Path))
		if ok && f.add(Dir{Place: place, Name: "shell.startup_files", Whole: true}) {
			keyed = append(keyed, slices.DeleteFunc(h.Globs(place.Path, dir.Own), keyless)...)
		}
	}
	if keyed != nil {
		h.Warn("shell.startup_files brings in what looks like a key, in "+text.Some(keyed),
			"move it to a file of its own, and source that only if it exists")
	}
	return texts, f.Dirs
}
