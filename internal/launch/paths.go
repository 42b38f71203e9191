package launch

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/sandbox"
	"asb/internal/sandbox/salvage"
	"asb/internal/text"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

const (
	maxWords  = 256 // of a command line, that are tried as paths
	maxLeads  = 5
	maxGroups = 20
)

// pathHints tells the user of the paths that lead out of a sandbox's view.
type pathHints struct {
	*Site
	facts   *host.Facts
	scratch string

	began time.Time
	told  map[string]bool
}

// atStart looks at what the command names.
func (h *pathHints) atStart(p plan.Plan) {
	h.began, h.told = time.Now(), map[string]bool{}
	if !p.Commands.Trace {
		v := view{p, h.facts.Outside()}
		h.hintAtPaths(v, false)
		h.hintAtSettings(v)
	}
}

// atExit looks at what the command missed, and at what it wrote beside the project.
func (h *pathHints) atExit(box *sandbox.Sandbox, status int) {
	v := view{box.Plan(), h.facts.Outside()}
	if v.Commands.Trace {
		paths, complete := box.LookedFor()
		h.listLookups(v, paths, complete)
	} else if status != 0 {
		h.hintAtPaths(v, true)
		h.hintAtEnvironment(v)
		h.hintAtFetched(v)
		if len(h.told) > 0 {
			_ = h.facts.Remember() // or a hint comes again
		}
	}
	h.nameStrays(v.Plan, h.began)
}

// A view is what a sandbox sees of the host.
type view struct {
	plan.Plan
	host.Outside
}

// missing returns where path leads on the host, if the sandbox has nothing there and asb may
// suggest sharing it.
func (v view) missing(path string) (host.Place, bool) {
	place, ok := v.Shareable(path)
	if !ok {
		return place, false
	}
	x := planner.ExplainPath(v.Plan, place.Path)
	if x.Allowed() || !strings.HasPrefix(x.Fix, "--ro ") {
		return place, false
	}
	var own []string
	m, covered := v.Covering(place.Path)
	if covered && m.Private {
		own = []string{m.Source + strings.TrimPrefix(place.Path, m.Path)}
		if v.Home.Layer.Base != "" {
			own = append(own, v.Home.Layer.Base+strings.TrimPrefix(place.Path, m.Path))
		}
	} else if !covered && v.Root.Source != "" {
		if host.InSystem(place.Path) { // the image's system is not to be patched with the host's
			return place, false
		}
		own = []string{v.Root.Source + filepath.Dir(place.Path)}
	}
	return place, !v.leadsToMount(place.Path) && !slices.ContainsFunc(own, hasContent)
}

// hasContent is false for the empty files and directories that earlier shares were mounted on.
func hasContent(path string) (found bool) {
	const most = 100
	seen := 0
	_ = filepath.WalkDir(path, func(_ string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		seen++
		info, err := e.Info()
		filled := err == nil && !e.IsDir() && info.Size() > 0
		found = filled || seen > most
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func (v view) leadsToMount(path string) bool {
	return slices.ContainsFunc(v.Mounts, func(m plan.Mount) bool { return fspath.Within(m.Path, path) })
}

// hintAtPaths looks at the arguments, and once a project at its links and manifests. After a
// failure it looks further.
func (h *pathHints) hintAtPaths(v view, failed bool) {
	told := h.told
	for _, word := range outputsOf(v.Command) {
		h.hintAtOutput(v, filepath.Clean(v.Absolute(h.facts.Project.Cwd, word)))
	}
	words := slices.Clone(v.Command)
	if failed { // such as those in the string of sh -c
		words = salvage.Pieces(words)
	}
	for _, word := range words[:min(len(words), maxWords)] {
		if _, value, ok := strings.Cut(word, "="); ok && !filepath.IsAbs(word) {
			word = value
		}
		if !strings.Contains(word, "/") || len(told) >= maxLeads {
			continue
		}
		place, ok := v.missing(v.Absolute(h.facts.Project.Cwd, word))
		if ok && !told[place.Path] {
			told[place.Path] = true
			h.Notify(leadNotice("the command names", place, v.UsersOwn(place)))
		}
	}
	for _, lead := range v.Leads(failed) {
		place, ok := v.missing(lead.Path)
		isLink := lead.Path == lead.Source
		if !ok || told[place.Path] || len(told) >= maxLeads {
			continue
		}
		if !isLink && place.Mode.IsDir() && !tool.IsPackage(place.Path) {
			continue
		}
		subject := strings.TrimPrefix(lead.Source, v.Project.Path+"/") + " leads to"
		n := leadNotice(subject, place, v.UsersOwn(place, lead.Source))
		if isLink && isFilledByTools(lead.Path) {
			n.Hint = strings.NewReplacer("to show it", "to let it write there", "--ro ", "--rw ").Replace(n.Hint)
		}
		if h.once("outside "+place.Path, n) {
			told[place.Path] = true
		}
	}
}

func leadNotice(subject string, place host.Place, usersOwn bool) hint.Notice {
	n := hint.Notice{
		Text: fmt.Sprintf("%s %s, which the sandbox cannot see", subject, place.Path),
		Hint: "to show it: " + hint.Save("--ro "+text.Quote(place.Path)),
	}
	if !usersOwn {
		n.Hint = "a sandbox may have chosen that path, so share it only if you know why it is needed"
	}
	return n
}

// listLookups groups what a traced command missed by the directory below a wide one, such as the
// home, and suggests the least of each group that covers it.
func (h *pathHints) listLookups(v view, paths []string, complete bool) {
	groups := map[string][]string{}
	for _, path := range paths {
		place, ok := v.missing(path)
		if !ok {
			continue
		}
		top := place.Path
		for dir := range fspath.Parents(top) {
			if _, ok := v.Shareable(dir); !ok || v.leadsToMount(dir) {
				break
			}
			top = dir
		}
		groups[top] = append(groups[top], place.Path)
	}
	tops := slices.Sorted(maps.Keys(groups))
	for _, top := range tops[:min(len(tops), maxGroups)] {
		h.Notify(groupNotice(groups[top]))
	}
	if len(tops) > maxGroups {
		h.notef("the command looked in vain in %d more places: %s", len(tops)-maxGroups, text.Some(tops[maxGroups:]))
	}
	if !complete {
		h.warnf("the command looked for too many paths, and --trace has only the earlier ones")
	}
}

func groupNotice(paths []string) hint.Notice {
	slices.Sort(paths)
	paths = slices.Compact(paths)
	common := paths[0]
	for _, path := range paths {
		for !fspath.Within(path, common) {
			common = filepath.Dir(common)
		}
	}
	n := hint.Notice{
		Text: "the command looked for " + common + ", which only the host has",
		Hint: "if it should see that: " + hint.Save("--ro "+text.Quote(common)),
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == common })
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, common+"/")
	}
	if len(paths) > 0 {
		n.Text += " (" + text.Some(paths) + ")"
	}
	return n
}

// nameStrays names what the command wrote beside the project, where the private home took it.
func (h *pathHints) nameStrays(p plan.Plan, since time.Time) {
	parent := filepath.Dir(p.Project.Path)
	caches := toolsPlaces(p)
	for dir := range fspath.Parents(p.Project.Path) {
		m, _ := p.Covering(dir)
		homeFurtherUp := dir == m.Path && dir != parent
		if !m.Private || homeFurtherUp {
			return
		}
		source := m.Source + strings.TrimPrefix(dir, m.Path)
		entries, _ := nofollow.ReadDir(source)
		var names []string
		for _, e := range entries {
			name := e.Name()
			holdsCache := slices.ContainsFunc(caches, func(cache string) bool { return fspath.Within(cache, name) })
			toolsOwn := dir == m.Path && (name[0] == '.' || holdsCache)
			path := filepath.Join(dir, name)
			if !toolsOwn && changedSince(filepath.Join(source, name), since) && !isPoint(p, path) &&
				!salvage.Names(p, path) {
				names = append(names, name)
			}
		}
		if len(names) == 0 {
			continue
		}
		slices.Sort(names)
		n := hint.Notice{
			Text: "what the command wrote in " + dir + " is in the private home, not on the host: " + text.Some(names),
			Hint: "it is in " + text.Quote(source),
		}
		if fspath.Within(source, h.scratch) {
			n.Hint = "this home goes with the sandbox"
		}
		n.Hint += "; to write on the host, share a directory with --rw"
		h.Notify(n)
	}
}

// toolsPlaces returns where in the home tools keep their own files, by default or by a variable.
func toolsPlaces(p plan.Plan) []string {
	places := known.Words(func(t known.Toolchain) string { return t.Caches })
	for _, t := range known.All() {
		for _, entry := range p.Env {
			name, value, _ := strings.Cut(entry, "=")
			rel, inHome := strings.CutPrefix(value, p.User.Home+"/")
			if inHome && slices.ContainsFunc(t.Roots, func(r known.Root) bool { return r.Env == name }) {
				places = append(places, rel)
			}
		}
	}
	return places
}

// isPoint reports whether asb itself, or git's report of a new worktree, accounts for a path in the home.
func isPoint(p plan.Plan, path string) bool {
	m, _ := p.Covering(filepath.Dir(path))
	dotGit, _ := nofollow.Lstat(m.Source + strings.TrimPrefix(path, m.Path) + "/.git")
	granted := view{Plan: p}.leadsToMount(path) // a grant's mount point is not among the home's
	holds := func(rel string) bool { return fspath.Within(filepath.Join(p.User.Home, rel), path) }
	return dotGit.IsFile() || granted ||
		slices.ContainsFunc(p.Home.Points, func(point plan.Point) bool { return holds(point.Path) }) ||
		slices.ContainsFunc(p.Home.Carried, func(c plan.Carried) bool { return holds(c.Path) })
}

func changedSince(path string, since time.Time) bool {
	const tick = 10 * time.Millisecond // files are dated by a coarser clock
	info, err := nofollow.Lstat(path)
	return err == nil && info.Changed >= since.Add(-tick).UnixNano()
}
