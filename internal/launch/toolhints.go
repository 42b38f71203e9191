package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/text"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// hintAtEnvironment follows the failure of a command that adds to what is shown read-only.
func (h *pathHints) hintAtEnvironment(v view) {
	dir := h.facts.Command.AddsTo(h.facts.Env, h.facts.Tools, h.facts.Packages)
	if !filepath.IsAbs(dir) {
		return
	}
	place, ok := v.Shareable(dir)
	m, _ := v.Covering(place.Path)
	if !ok || (m.Writable && !m.Private) || !v.leadsToMount(place.Path) {
		return
	}
	h.Notify(hint.Notice{
		Text: "the command adds to " + place.Path + ", which is read-only since you run its programs outside too",
		Hint: "to let it write there: --rw " + text.Quote(place.Path),
	})
}

// hintAtFetched follows a failure, if the project has private dependencies that only the host's caches hold.
func (h *pathHints) hintAtFetched(v view) {
	f := h.facts
	var names, flags []string
	for _, dir := range slices.Compact([]string{f.Project.Cwd, f.Project.Path}) {
		for _, fetched := range tool.FetchedFor(dir, f.User.RealHome.Path, f.Env, f.Settings[".config/go/env"]) {
			concerned := slices.Contains([]string{fetched.Toolchain, "system", ""}, f.Command.Toolchain)
			if _, missing := v.missing(fetched.Proof); !missing || !concerned || slices.Contains(names, fetched.Name) {
				continue
			}
			names = append(names, fetched.Name)
			for _, path := range fetched.Paths {
				if place, ok := v.Shareable(path); ok {
					flags = append(flags, "--ro "+text.Quote(place.Path))
				}
			}
			if fetched.Variable != "" {
				flags = append(flags, "--env "+text.Quote(fetched.Variable))
			}
		}
	}
	if len(names) > 0 {
		h.Notify(hint.Notice{
			Text: "the project asks for what you have fetched outside, and the sandbox has not: " +
				strings.Join(names, ", "),
			Hint: "if it should have that: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(flags))), " "),
		})
	}
}

// hintAtOutput looks at a word that names where a command is to write.
func (h *pathHints) hintAtOutput(v view, path string) {
	place, ok := v.missing(path)
	if !place.Mode.IsDir() {
		place, ok = v.missing(filepath.Dir(path))
	}
	if ok && !h.told[place.Path] {
		h.told[place.Path] = true
		h.Notify(hint.Notice{
			Text: "the command is to write in " + place.Path + ", which the sandbox cannot see",
			Hint: "to let it write there: --rw " + text.Quote(place.Path),
		})
	}
}

// outputsOf returns the words of a command line that by custom say where to write.
func outputsOf(argv []string) (paths []string) {
	options := strings.Fields(`-o --output --out --outfile --outdir --outDir --out-dir --output-dir --output-file --dest
		--destination --pack-destination --target-dir`)
	for i, word := range argv {
		if option, value, ok := strings.Cut(word, "="); ok && slices.Contains(options, option) {
			paths = append(paths, value)
		} else if i > 0 && slices.Contains(options, argv[i-1]) {
			paths = append(paths, word)
		}
	}
	if len(argv) > 2 && slices.Contains([]string{"cp", "mv", "rsync", "install"}, filepath.Base(argv[0])) {
		paths = append(paths, argv[len(argv)-1])
	}
	return paths
}

// isFilledByTools reports whether a link stands where a build or an install writes.
func isFilledByTools(link string) bool {
	linkedPackage := strings.Contains(link, "/node_modules/") // which may be named lib
	return !linkedPackage && slices.Contains(append(known.DependencyDirs(nil), known.Builds()...), filepath.Base(link))
}

// hintAtSettings names, once in a project, the user's settings for the program that asb does not carry
// in. Without them it would succeed with another result.
func (h *pathHints) hintAtSettings(v view) {
	program := filepath.Base(h.facts.Command.Program)
	name := strings.TrimRight(program, "0123456789.")
	isShell := slices.Contains(strings.Fields("sh bash dash ksh zsh fish csh tcsh"), name)
	if name == "" || isShell || v.Agent.Name != "" {
		return
	}
	for _, file := range []string{"." + name + "rc", "." + name, "." + name + ".conf", ".config/" + name} {
		place, ok := v.missing(filepath.Join(v.User.Home, file))
		// A toolchain's row says what is carried of its directory, and one at the top of the home is a cache.
		settings := place.Mode.IsRegular() || (filepath.Dir(file) == ".config" && h.facts.Command.Toolchain == "")
		carried := slices.ContainsFunc(v.Home.Carried, func(c plan.Carried) bool { return fspath.Within(c.Path, file) })
		if !ok || !settings || carried || !v.UsersOwn(place) {
			continue
		}
		h.once("settings "+place.Path, hint.Notice{
			Text: program + " runs without your ~/" + file,
			Hint: "if that holds no secret, show it: --ro " + text.Quote(filepath.Join(v.User.Home, file)),
		})
	}
}

// once tells of something once in a project, and reports whether it has now.
func (h *pathHints) once(topic string, n hint.Notice) bool {
	shown := len(h.facts.Notices)
	h.facts.Once(topic, n.Text, n.Hint)
	if len(h.facts.Notices) == shown {
		return false
	}
	h.Notify(n)
	return true
}
