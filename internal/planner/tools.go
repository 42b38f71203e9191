package planner

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/tool"
)

func (b *builder) tools() error {
	if b.Root.Source != "" {
		return nil
	}
	tools := slices.Clone(b.facts.Tools)
	slices.SortStableFunc(tools, func(x, y host.Tool) int { return cmp.Compare(x.Path, y.Path) })
	for _, tool := range tools {
		b.reveal(tool.Place, "a tool ("+tool.Name+")")
		b.hideInTool(tool.Hidden, tool.Name)
		if m, _ := b.Covering(tool.Path); tool.Shims && m.Path == tool.Path && !m.Writable {
			m.Layered, m.Reason = true, "the shims of "+tool.Name+"; changes are gone at exit"
			b.mount(m)
		}
	}
	for _, root := range b.facts.Packages.Roots {
		b.splitRoot(root)
	}
	for _, secret := range b.facts.Packages.Secrets {
		if _, inView := b.showing(secret.Path); inView && secret.Rest != "" {
			b.Files = append(
				b.Files,
				plan.File{
					Path:    secret.Path,
					Content: secret.Rest,
					Mode:    0o644,
					Reason:  "your own, without credentials",
				},
			)
		} else {
			b.hide(secret.Path, "credentials beside a tool", showFlag(secret.Path))
		}
	}
	return nil
}

func (b *builder) hideInTool(paths []string, tool string) {
	for _, path := range paths {
		if !b.facts.Shown(path) {
			b.hide(path, "credentials or a cache of "+tool, showFlag(path))
		}
	}
}

// splitRoot completes the private copy of a version manager's directory, in which the host's
// versions are mounted. At each start they cover whatever a sandbox has left under their names.
func (b *builder) splitRoot(root host.SplitRoot) {
	inHome := func(path string) string { return strings.TrimPrefix(path, b.User.Home+"/") }
	b.links = slices.Concat(b.links, root.Links, root.Aliases)
	b.Home.Points = append(b.Home.Points, plan.Point{Path: inHome(root.Path)})
	for _, pattern := range root.Versions {
		b.Home.Versions = append(b.Home.Versions, inHome(pattern))
	}
	for _, path := range slices.Sorted(maps.Keys(root.Files)) {
		file := plan.Carried{
			Path:    inHome(path),
			Content: root.Files[path],
			Merge:   filepath.Ext(path) == ".toml",
			Reason:  "your own",
		}
		b.Home.Carried = append(b.Home.Carried, file)
	}
	if len(root.OnPath) > 0 {
		b.mount(
			plan.Mount{
				Kind:   plan.Bind,
				Source: root.Path,
				Path:   programsOf(root),
				Reason: "the programs in " + root.Path,
			},
		)
	}
	b.hideInTool(root.Hidden, root.Name)
}

// programsOf returns where the host's root is shown if PATH leads into it: the private one can be written.
func programsOf(root host.SplitRoot) string { return filepath.Join(plan.Inside, "tools", root.Name) }

// toolPath returns the host's PATH with the directories that a sandbox can fill moved to its end, so
// that a program left in the private home never takes the place of one of the user's.
func (b *builder) toolPath(path string) string {
	var first, last []string
	for _, dir := range filepath.SplitList(path) {
		for _, root := range b.facts.Packages.Roots {
			if target, ok := root.OnPath[dir]; ok {
				first = append(first, programsOf(root)+strings.TrimPrefix(target, root.Path))
			}
		}
		if m, _ := b.Covering(b.resolved(dir)); m.Private {
			last = append(last, dir)
		} else {
			first = append(first, dir)
		}
	}
	return strings.Join(append(first, last...), ":")
}

// resolved returns where a path leads inside, through the links to what is shown.
func (b *builder) resolved(path string) string {
	path = filepath.Clean(path)
	for range len(b.links) {
		i := slices.IndexFunc(
			b.links,
			func(l host.Link) bool { return fspath.Within(path, filepath.Join(l.Path, l.Rest)) },
		)
		if i < 0 {
			break
		}
		link := b.links[i]
		path = filepath.Join(fspath.From(filepath.Dir(link.Path), link.Target), strings.TrimPrefix(path, link.Path))
	}
	return path
}

// toolVariables tells tools where they are, and sends their installs to the private home.
func (b *builder) toolVariables() error {
	if b.Root.Building {
		return nil
	}
	moved := b.User.Home != b.facts.User.RealHome.Path || b.facts.Env["XDG_DATA_HOME"] != "" ||
		b.facts.Env["XDG_CACHE_HOME"] != ""
	tools := slices.Clone(b.facts.Tools)
	for _, root := range b.facts.Packages.Roots {
		tools = append(tools, host.Tool{Place: root.Place, Name: root.Name, Env: root.Env})
	}
	for _, tool := range tools {
		if value := b.facts.Env[tool.Env]; tool.Env != "" && b.Root.Source == "" && (value != "" || moved) {
			b.pass(tool.Env, cmp.Or(value, tool.Path), "it says where "+tool.Name+" is")
		}
	}
	for _, t := range tool.All() {
		for _, o := range t.Overrides {
			b.override(o)
		}
	}
	b.plugAndPlay()
	if _, ok := b.Getenv("PYTHONUSERBASE"); ok {
		for _, site := range b.facts.PythonSites {
			b.carry(
				filepath.Join(tool.Prefix, "lib", filepath.Base(filepath.Dir(site)), "site-packages/asb.pth"),
				site+"\n",
				"keeps your own Python packages in reach",
			)
		}
	}
	return nil
}

func (b *builder) override(o tool.Override) {
	if o.LinuxOnly && b.Platform != plan.Linux ||
		o.IfReadOnly != "" && !slices.ContainsFunc(strings.Fields(o.IfReadOnly), b.readOnlyInHome) {
		return
	}
	value, set := b.Getenv(o.Name)
	if m, _ := b.showing(b.resolved(value)); o.Default && set && (b.Root.Source != "" || m.Writable) {
		return
	}
	if own := b.facts.Env[o.Name]; o.AddTo != "" && own != "" && b.Root.Source == "" {
		// An empty entry at its end stands for the usual places.
		b.pass(o.AddTo, own+":"+b.facts.Env[o.AddTo], "asb adds your $"+o.Name+" to it")
	}
	b.pass(
		o.Name,
		strings.NewReplacer("{home}", b.homeVariable(), "{project}", b.Project.Path).Replace(o.Value),
		o.Reason,
	)
}

func (b *builder) readOnlyInHome(path string) bool {
	path = b.inHome(path)
	m, ok := b.Covering(b.resolved(path))
	return ok && !m.Writable
}
