package host

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/nofollow"
	"asb/internal/text"
	"asb/internal/tool"
)

// shell takes the keys out of the editors' settings, and reads the start-up files if the user asks
// for them. Those go in whole, so each that seems to hold a key is named.
func (g *gatherer) shell() error {
	for _, file := range tool.Terminal().Settings {
		g.maskSettings(file.Path)
	}
	if !g.settings.Shell.StartupFiles {
		return nil
	}
	g.Startup = map[string]string{}
	var keyed []string
	for name := range strings.FieldsSeq(tool.StartupFiles) {
		g.Startup[name], _ = g.readHarmless(g.read.InHome(name))
		if credential.Find(g.Startup[name]) != nil {
			keyed = append(keyed, g.read.InHome(name))
		}
	}
	for _, dir := range tool.StartupDirs() {
		place, ok := g.read.Genuine(filepath.Join(g.User.Home, dir.Path))
		if ok && g.addTool(Tool{Place: place, Name: "shell.startup_files"}) {
			keyed = append(keyed, slices.DeleteFunc(g.globs(place.Path, dir.Own), g.keyless)...)
		}
	}
	if keyed != nil {
		g.warn(
			"shell.startup_files brings in what looks like a key, in "+text.Some(keyed),
			"move it to a file of its own, and source that only if it exists",
		)
	}
	return nil
}

func (g *gatherer) keyless(path string) bool {
	data, _ := nofollow.ReadFile(path, maxSettings)
	return g.withheld(path) || credential.Find(string(data)) == nil
}

func (g *gatherer) maskSettings(name string) {
	content := g.Settings[name]
	if content != "" && g.withheld(g.read.Place(g.read.InHome(name)).Path) {
		delete(g.Settings, name)
		return
	}
	for _, span := range slices.Backward(credential.Find(content)) {
		content = content[:span.Start] + "withheld" + content[span.End:]
		g.Settings[name] = content
		g.Once("key in "+name, "~/"+name+" is carried in without what looks like a key", "")
	}
}
