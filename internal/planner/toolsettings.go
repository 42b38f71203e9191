package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/host"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// toolSettings is the part that tells toolchains where they are, and what the user's settings for them say.
type toolSettings struct {
	frame frame
	view  *view
	env   *environment
	notes *notices

	user     host.User
	packages tool.Packages
}

// variables tells tools where they are, and sends their installs to the private home.
func (t toolSettings) variables(tools []tool.Dir, files map[string]string, pythonSites []string) {
	if !t.frame.onImage() {
		t.locate(tools)
	}
	for _, toolchain := range known.All() {
		for _, o := range toolchain.Overrides {
			t.override(o)
		}
	}
	t.plugAndPlay(files[".yarnrc.yml"])
	if _, ok := t.env.get("PYTHONUSERBASE"); ok {
		for _, site := range pythonSites {
			path := filepath.Join(known.Prefix, "lib", filepath.Base(filepath.Dir(site)), "site-packages/asb.pth")
			t.view.carry(path, site+"\n", "keeps your own Python packages in reach")
		}
	}
}

// locate sets the variable that names a tool's directory, wherever the tool would not find it by itself.
func (t toolSettings) locate(tools []tool.Dir) {
	outside := t.env.outside
	moved := t.view.home != t.user.RealHome.Path || outside["XDG_DATA_HOME"] != "" || outside["XDG_CACHE_HOME"] != ""
	tools = slices.Clone(tools)
	for _, root := range t.packages.Roots {
		tools = append(tools, tool.Dir{Place: root.Place, Name: root.Name, Env: root.Env})
	}
	for _, tool := range tools {
		if value := outside[tool.Env]; tool.Env != "" && (value != "" || moved) {
			t.env.pass(tool.Env, cmp.Or(value, tool.Path), "it says where "+tool.Name+" is")
		}
	}
}

func (t toolSettings) override(o known.Override) {
	f, v, env := t.frame, t.view, t.env
	if o.LinuxOnly && f.onDarwin() {
		return
	}
	if o.IfReadOnly != "" && !slices.ContainsFunc(strings.Fields(o.IfReadOnly), t.readOnlyInHome) {
		return
	}
	value, set := env.get(o.Name)
	if m, _ := v.showing(v.resolved(value)); o.Default && set && (f.onImage() || m.Writable) {
		return
	}
	if own := env.outside[o.Name]; o.AddTo != "" && own != "" && !f.onImage() {
		// An empty entry at its end stands for the usual places.
		env.pass(o.AddTo, own+":"+env.outside[o.AddTo], "asb adds your $"+o.Name+" to it")
	}
	fill := strings.NewReplacer("{home}", f.homeVariable, "{project}", f.project.Path)
	env.pass(o.Name, fill.Replace(o.Value), o.Reason)
}

func (t toolSettings) readOnlyInHome(path string) bool {
	m, ok := t.view.covering(t.view.resolved(t.view.inHome(path)))
	return ok && !m.Writable
}
