package host

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/store"
)

const maxIncludes = 64

// An includer reads config files, with those that they include.
type includer struct {
	*gatherer
	repository Repository
	textOf     func(path string) (string, bool)
	files      []Place    // every file named, whether or not its condition holds today
	all        git.Config // and every entry in them
}

// load returns the entries that hold now, and the file in a form in which git inside can decide that
// for itself, for another branch or another repository.
func (in *includer) load(path string) (inForce, portable git.Config) {
	if len(in.files) >= maxIncludes {
		return nil, nil
	}
	in.files = append(in.files, in.read.Place(path))
	content, _ := in.textOf(path)
	own, _ := git.ParseConfig(content)
	in.all = append(in.all, own...)
	for _, e := range own {
		if e.Key() == "core.hookspath" && strings.HasPrefix(e.Value, "~/") {
			e.Value = in.read.Expand("", e.Value) // the home inside may be another
		}
		if !e.Includes() {
			inForce, portable = append(inForce, e), append(portable, e)
			continue
		}
		file := in.read.Expand(filepath.Dir(path), e.Value)
		included, asWritten := in.load(file)
		c := in.condition(e.Subsection, filepath.Dir(path))
		holds, insideToo := in.holds(c)
		if holds || e.Section == "include" {
			inForce = append(inForce, included...)
		}
		switch {
		case holds && !insideToo || e.Section == "include":
			portable = append(portable, asWritten...)
		case holds || in.mayHold(c):
			e.Subsection, e.Value = c.kind+":"+c.pattern, store.Key(file)
			in.UserGit.Included[e.Value], portable = asWritten, append(portable, e)
		}
	}
	return inForce, portable
}

// A condition is an includeIf's, with a pattern that means the same in any file and any home.
type condition struct{ kind, pattern string }

func (c condition) onPath() bool {
	return strings.HasPrefix(c.kind, "gitdir") || strings.HasPrefix(c.kind, "worktree")
}

func (in *includer) condition(text, dir string) (c condition) {
	c.kind, c.pattern, _ = strings.Cut(text, ":")
	switch {
	case !c.onPath():
	case strings.HasPrefix(c.pattern, "~/"):
		c.pattern = rule.QuotePath(in.User.RealHome.Path) + c.pattern[1:]
	case strings.HasPrefix(c.pattern, "./"):
		c.pattern = rule.QuotePath(in.read.Place(dir).Path) + c.pattern[1:]
	case !strings.HasPrefix(c.pattern, "/"):
		c.pattern = "**/" + c.pattern
	}
	return c
}

func (c condition) matches(name string) bool {
	pattern := strings.TrimPrefix(c.pattern, "remote.*.url:")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if strings.HasSuffix(c.kind, "/i") {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	return len(pattern) <= 1024 && strings.Count(pattern, "*") <= 8 && wildmatch(pattern, name)
}

// holds evaluates a condition, and says whether git inside would find the same.
func (in *includer) holds(c condition) (holds, insideToo bool) {
	r := in.repository
	switch {
	case r.GitDir == "":
	case c.onPath():
		path := r.GitDir
		if strings.HasPrefix(c.kind, "worktree") {
			path = r.WorkTree
		}
		// Git also tries the path as the shell spells it, with its links. On macOS a copy is at another path.
		spelt, pwd := path, in.Env["PWD"]
		if in.read.Place(pwd).Path == r.WorkTree && fspath.Within(path, r.WorkTree) {
			spelt = pwd + strings.TrimPrefix(path, r.WorkTree)
		}
		return c.matches(path) || c.matches(spelt), c.matches(path) && in.Platform != plan.Darwin
	case c.kind == "onbranch":
		ref, _ := git.HeadOf(r.GitDir)
		branch, ok := strings.CutPrefix(ref, "refs/heads/")
		return ok && c.matches(branch), true
	case c.kind == "hasconfig":
		config, _ := git.ParseConfig(r.Config)
		return slices.ContainsFunc(
			append(config, in.all...),
			func(e git.Entry) bool { return e.Kind() == "remote.*.url" && c.matches(e.Value) },
		), true
	}
	return false, true
}

// mayHold is false for a condition on paths that the sandbox cannot reach, whose settings it need not learn.
func (in *includer) mayHold(c condition) bool {
	fixed := strings.ToLower(c.pattern[:strings.IndexAny(c.pattern+"*", `*?[\`)])
	return !c.onPath() ||
		slices.ContainsFunc(append(slices.Clone(in.Writable), in.repository.CommonDir), func(root string) bool {
			root = strings.ToLower(root) + "/"
			return root != "/" && (strings.HasPrefix(root, fixed) || strings.HasPrefix(fixed, root))
		})
}

// wildmatch is git's matching, in which braces mean nothing.
func wildmatch(pattern, name string) bool {
	ok, _ := doublestar.Match(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern), name)
	return ok
}
