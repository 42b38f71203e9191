package gather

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

// An includer decides the conditions of includes for one repository.
type includer struct {
	Host
	repository Repository
	remotes    []string              // every URL of one
	included   map[string]git.Config // where it keeps the portable form of each file under a condition
}

func (g *gatherer) includer(r Repository, all git.Config) *includer {
	in := &includer{Host: g.Host, repository: r, included: g.User.Included}
	for _, e := range all.Where(func(e git.Entry) bool { return e.Kind() == "remote.*.url" }) {
		in.remotes = append(in.remotes, e.Value)
	}
	return in
}

// resolve returns the entries that hold now, and the files in a form in which git inside can decide
// that for itself, for another branch or another repository.
func (in *includer) resolve(files ...*git.File) (inForce, portable git.Config) {
	for _, file := range files {
		for i, e := range file.Config {
			if included := file.Included[i]; included != nil {
				now, asWritten := in.include(e, filepath.Dir(file.Path), included)
				inForce, portable = append(inForce, now...), append(portable, asWritten...)
			} else if !e.Includes() {
				e = in.inAnyHome(e)
				inForce, portable = append(inForce, e), append(portable, e)
			}
		}
	}
	return inForce, portable
}

// inAnyHome spells out the path of the hooks, since the home inside may be another.
func (in *includer) inAnyHome(e git.Entry) git.Entry {
	if path := strings.TrimPrefix(e.Value, git.Optional); e.IsHooksPath() && strings.HasPrefix(path, "~") {
		e.Value = strings.TrimSuffix(e.Value, path) + git.Expand(path, "", in.Read.Home)
	}
	return e
}

// include is resolve for the file that e, an entry of a file in dir, names.
func (in *includer) include(e git.Entry, dir string, file *git.File) (inForce, portable git.Config) {
	inForce, portable = in.resolve(file)
	if e.Section == "include" {
		return inForce, portable
	}
	c := in.condition(e.Subsection, dir)
	holds, insideToo := in.holds(c)
	if !holds {
		inForce = nil
	}
	switch {
	case holds && !insideToo:
		return inForce, portable
	case holds || in.mayHold(c):
		e.Subsection, e.Value = c.kind+":"+c.pattern, store.Key(file.Path)
		in.included[e.Value] = portable
		return inForce, git.Config{e}
	}
	return nil, nil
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
		c.pattern = rule.QuotePath(in.RealHome) + c.pattern[1:]
	case strings.HasPrefix(c.pattern, "./"):
		c.pattern = rule.QuotePath(in.Read.Place(dir).Path) + c.pattern[1:]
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
		spelt, pwd := path, in.Read.Env["PWD"]
		if in.Read.Place(pwd).Path == r.WorkTree && fspath.Within(path, r.WorkTree) {
			spelt = pwd + strings.TrimPrefix(path, r.WorkTree)
		}
		return c.matches(path) || c.matches(spelt), c.matches(path) && in.Platform != plan.Darwin
	case c.kind == "onbranch":
		ref, _ := git.HeadOf(r.GitDir)
		branch, ok := strings.CutPrefix(ref, "refs/heads/")
		return ok && c.matches(branch), true
	case c.kind == "hasconfig":
		return slices.ContainsFunc(in.remotes, c.matches), true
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
