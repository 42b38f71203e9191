package planner

import (
	"cmp"
	"fmt"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
)

// A frame is what every part may know of the sandbox: the request, who the user is inside, and where.
type frame struct {
	Request
	user         plan.User
	homeVariable string // $HOME, which may lead to user.Home through a link
	shell        string
	project      plan.Project // zero for an image's set-up step
	dir          string
}

func newFrame(req Request, s config.Settings, facts host.Facts) (frame, error) {
	f := frame{Request: req, user: userInside(req.Root, facts.User, s.Identity), shell: "/bin/sh", dir: "/"}
	f.homeVariable = f.user.Home
	if !f.onImage() {
		f.shell = cmp.Or(facts.Env["SHELL"], f.shell)
		if f.user.Home == facts.User.RealHome.Path && !f.onDarwin() {
			f.homeVariable = facts.User.Home
		}
	}
	if req.Root.Building {
		return f, nil
	}
	if strings.ContainsAny(f.user.Name+f.homeVariable+f.shell, ":\n") {
		return f, fmt.Errorf("the user name %q, the home %q or the shell cannot be written in /etc/passwd",
			f.user.Name, f.homeVariable)
	}
	path := facts.Project.Path
	if fspath.Within(f.user.Home, path) {
		return f, hint.With(fmt.Errorf("the home inside, %s, would lie in the project", f.user.Home),
			"choose another ASB_USER")
	}
	// With no project, nothing lies behind the path on the host, so there is nothing to keep or to watch.
	f.project = plan.Project{
		Path: path, Source: cmp.Or(req.Copy, path), ReadOnly: s.Filesystem.ReadOnly || path == host.NoProject,
		Transaction: req.Transaction, Layered: req.Layered, InstallsInPlace: s.Install.InPlace,
	}
	f.dir = facts.Project.Cwd
	return f, nil
}

func (f frame) onDarwin() bool { return f.Platform == plan.Darwin }

func (f frame) onImage() bool { return f.Root.Source != "" }

// inRun reports whether the command is a run, of which nothing lasts unless the user applies it.
func (f frame) inRun() bool { return f.Copy != "" && !f.Transaction }

// seen returns the path by which a command finds one of asb's own files.
func (f frame) seen(path string) string {
	if f.onDarwin() {
		return plan.OnDarwin(f.Scratch, path)
	}
	return path
}

// notices is the ledger of what the user is told before the command starts.
type notices []hint.Notice

func (n *notices) tell(text, next string) { *n = append(*n, hint.Notice{Text: text, Hint: next}) }

// once is tell for what is said once in a project.
func (n *notices) once(text, next string) {
	*n = append(*n, hint.Notice{Text: text, Hint: next, Once: true})
}

func (n *notices) warn(text, next string) {
	*n = append(*n, hint.Notice{Text: text, Hint: next, Warning: true})
}
