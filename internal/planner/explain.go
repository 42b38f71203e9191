package planner

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"
	"asb/internal/text"
)

// Access is what the command can do with something of the host's.
type Access string

// The kinds of access.
const (
	Writable Access = "writable"
	Readable Access = "read-only"
	Private  Access = "private" // the sandbox has its own in that place
	Hidden   Access = "hidden"
	Passed   Access = "passed"
	Brokered Access = "brokered" // the variable holds a stand-in
)

// An Explanation is a decision and the rule behind it.
type Explanation struct {
	Access Access `json:"access"`
	Reason string `json:"reason"`
	Fix    string `json:"fix,omitempty"` // the flag or command that gives more
}

// Allowed reports whether the command gets the host's own file or value, or the use of it.
func (e Explanation) Allowed() bool { return e.Access != Hidden && e.Access != Private }

// OnHost returns the host's name for a path that a command sees. They differ on macOS, where a
// copy is at its own path.
func OnHost(p plan.Plan, path string) string {
	if p.Platform == plan.Darwin && fspath.Within(path, p.Project.Source) {
		return p.Project.Path + strings.TrimPrefix(path, p.Project.Source)
	}
	return path
}

// ExplainPath says what becomes of a path of the host's: absolute, clean and with links resolved.
func ExplainPath(p plan.Plan, path string) Explanation {
	if p.Platform == plan.Darwin && fspath.Within(path, p.Home.Source) {
		return Explanation{Private, "the private home", ""}
	}
	if fspath.Within(path, p.Lent.State) {
		return Explanation{Hidden, "asb's state", ""}
	}
	if p.Platform == plan.Darwin && fspath.Within(path, p.Project.Path) {
		path = p.Project.Source + strings.TrimPrefix(path, p.Project.Path)
	}
	share := "--ro " + text.Quote(path)
	hides := func(g plan.Guard) bool { return g.Kind == plan.Hide && fspath.Within(path, g.Path) }
	if i := slices.IndexFunc(p.Guards, hides); i >= 0 {
		return Explanation{Hidden, p.Guards[i].Reason, p.Guards[i].Fix}
	}
	if i := slices.IndexFunc(p.Files, func(f plan.File) bool { return f.Path == path }); i >= 0 {
		return Explanation{Private, "generated: " + p.Files[i].Reason, ""}
	}
	m, ok := p.Covering(path)
	switch {
	case fspath.WithinAny(path, []string{"/proc", "/dev"}) && !ok:
		return explainOwn(path)
	case !ok && p.Root.Source != "":
		return Explanation{Private, "the image's", share}
	case !ok:
		return Explanation{Hidden, "outside the project, the system and the shares", share}
	case m.Kind == plan.Tmpfs:
		return Explanation{Private, m.Reason, share}
	case slices.ContainsFunc(p.Git.Hooks, func(h plan.Hooks) bool { return h.Path == m.Path }):
		return Explanation{Readable, "protected: changes go to " + m.Reason + ", and wait for asb accept", ""}
	case m.Private:
		return explainHome(p, path, m, share)
	}
	return explainMounted(p, path, m)
}

func explainOwn(path string) Explanation {
	standard := []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx"}
	switch {
	case filepath.Dir(path) == "/dev" && slices.Contains(standard, filepath.Base(path)):
		return Explanation{Writable, "a standard device", ""}
	case path == "/dev" || fspath.WithinAny(path, []string{"/proc", "/dev/pts", "/dev/shm", "/dev/fd"}):
		return Explanation{Private, "the sandbox has its own", ""}
	}
	return Explanation{Hidden, "not a standard device", "--device " + text.Quote(path)}
}

func explainHome(p plan.Plan, path string, m plan.Mount, share string) Explanation {
	for _, file := range p.Home.Carried {
		if filepath.Join(p.User.Home, file.Path) == path && file.Content != "" {
			return Explanation{Private, "generated: " + file.Reason, share}
		}
	}
	return Explanation{Hidden, "in its place is " + m.Reason, share}
}

func explainMounted(p plan.Plan, path string, m plan.Mount) Explanation {
	for _, g := range p.Guards {
		readOnly := g.Kind == plan.ReadOnly && fspath.Within(path, g.Path)
		redirected := g.Kind == plan.Redirect && g.Path == path
		if readOnly || redirected {
			return Explanation{Readable, "protected: " + g.Reason, g.Fix}
		}
	}
	switch {
	case m.Writable && m.Source == p.Project.Source && p.Project.Transaction:
		return Explanation{Writable, "the project, where asb holds back what is not for an install", ""}
	case m.Writable && m.Source == p.Project.Source && m.Source != p.Project.Path:
		return Explanation{Writable, "the project's private copy", ""}
	case m.Writable, m.Socket && m.File:
		return Explanation{Writable, m.Reason, ""}
	case m.Path == p.Project.Path:
		return Explanation{Readable, "the project, which is read-only", "leave out --read-only and filesystem.cwd: ro"}
	}
	return Explanation{Readable, m.Reason, "--rw " + text.Quote(path)}
}
