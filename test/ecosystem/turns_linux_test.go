package ecosystem

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/internal/nofollow"
	"asb/test/harness"
	"asb/test/network/fixture"
)

const steps = 3

// aboutTheAge is what asb says to an install that chooses versions. Other tests check when it does.
const aboutTheAge = `asb: .*(` + ageNotice + `|sets no release age|if it does give them)`

// A manager is one package manager, as one user has set it up.
type manager struct {
	name     string
	quick    bool
	tools    string // directories that mk/ecosystem.mk installs
	programs string // what it needs of the system
	public   bool   // the mirror wants no token

	publish   func(*mirror)
	configure func(*harness.World, *mirror) // the user's settings, and a project that needs dep0
	sources   func(n int) files             // what the user edits, to use dep0 to depN

	install, add, run string // commands; add has NAME
	builds            bool   // install is also how it builds, so asb does not deny uploads
	fetchesIntoHome   bool   // what was installed inside must be installed again outside

	progress string // a pattern for lines of output that depend on time, or on what a cache holds
	ignored  string // a pattern for texts, in output or in files, that are left out of the comparison
	volatile string // a pattern for files whose content differs between any two installs
	scratch  string // the same, for files whose names do
}

func managers() []manager {
	return slices.Concat(
		nodeManagers(),
		pythonManagers(),
		goManagers(),
		[]manager{cargo(), maven(), bundler(), micromamba()},
	)
}

func TestBothSidesInTurn(t *testing.T) {
	fixture.DNS(t)
	for _, m := range managers() {
		if m.quick || everything() {
			t.Run(m.name, m.test)
		}
	}
}

func (m manager) test(t *testing.T) {
	harness.Need(t, strings.Fields(m.programs)...)
	fresh := account{manager: m, World: harness.New(t), mirror: newMirror(t, !m.public)}
	m.publish(fresh.mirror)
	a := fresh.open(t)
	twin := []outcome{a.step(1, "")}
	a.Host("cp -a ~ ~/../after-step-1").OK()
	for n := 2; n <= steps; n++ {
		twin = append(twin, a.step(n, ""))
	}
	if !everything() { // the first step is outside for both, so take it once
		harness.Must(t, nofollow.RemoveAll(a.Home))
		harness.Must(t, os.Rename(a.Path("~/../after-step-1"), a.Home))
		a.follow(twin, 2, true)
		return
	}
	t.Run("outside,inside,outside", func(t *testing.T) { fresh.open(t).follow(twin, 1, false) })
	t.Run("inside,outside,inside", func(t *testing.T) { fresh.open(t).follow(twin, 1, true) })
}

// An account is a user with a manager and a project.
type account struct {
	manager
	*harness.World
	mirror *mirror
}

// open starts the account afresh at the same path, so that paths in files and output are equal too.
func (a account) open(t *testing.T) account {
	w := *a.World
	w.T, w.Env, a.World = t, slices.Clone(w.Env), &w
	harness.Must(t, nofollow.RemoveAll(w.Home))
	w.Write("~/company.pem", a.mirror.authority)
	harness.Must(t, os.Mkdir(w.Project, 0o755))
	addTools(&w, a.tools)
	w.Host("git init -q").OK()
	a.configure(&w, a.mirror)
	a.edit(0)
	return a
}

func addTools(w *harness.World, tools string) {
	for tool := range strings.FieldsSeq(tools) {
		bin := filepath.Join(toolsDir(), tool, "bin")
		if !w.Exists(bin) {
			harness.Skip(w.T, "%s is not installed: run make ecosystem-tools", tool)
		}
		addToPath(w, bin)
	}
}

func addToPath(w *harness.World, dir string) {
	i := slices.IndexFunc(w.Env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
	w.Env[i] = "PATH=" + dir + ":" + strings.TrimPrefix(w.Env[i], "PATH=")
}

func (a account) edit(n int) {
	for path, content := range a.sources(n) {
		a.Write(path, content)
	}
}

// An outcome is what one step printed and left.
type outcome struct {
	output []string
	tree   files
}

// step installs, adds depN and runs the program. The prefix stands before each command.
func (a account) step(n int, prefix string) outcome {
	a.T.Helper()
	var o outcome
	do := func(command string) harness.Result {
		a.T.Helper()
		result := a.Host(prefix + command).OK()
		o.output = slices.Concat(
			o.output,
			a.lines(command+" (stdout): ", result.Stdout),
			a.lines(command+" (stderr): ", result.Stderr),
		)
		return result
	}
	do(a.install)
	a.edit(n)
	a.mirror.requests()
	do(pkg{name: dep(n)}.fill(a.add))
	do(a.run).Has(greetings(n))
	if asked := a.mirror.requests(); !strings.Contains(asked, dep(n)) {
		a.T.Errorf("step %d: %s did not come from the mirror, which served: %s", n, dep(n), asked)
	}
	o.output = slices.DeleteFunc(o.output, matcher(aboutTheAge))
	o.tree = a.tree()
	return o
}

func greetings(n int) string { return forDeps(n, "NAME NEEDS\n") }

// follow takes the twin's steps from the one numbered first, and changes sides after each.
func (a account) follow(twin []outcome, first int, inside bool) {
	a.checkPlan()
	for n := first; n <= steps; n, inside = n+1, !inside {
		where, prefix := fmt.Sprintf("step %d, outside", n), ""
		if inside {
			where, prefix = fmt.Sprintf("step %d, inside", n), "asb "
		}
		a.T.Log(where)
		home := a.home()
		if n > 1 && (inside || !a.fetchesIntoHome) {
			a.Host(prefix + a.run).OK().Has(greetings(n - 1)) // what the other side installed works as it is
		}
		got := a.step(n, prefix)
		a.same(where+": the output", twin[n-1].output, got.output)
		a.sameFiles(where+": the project", twin[n-1].tree, got.tree)
		if inside {
			a.sameFiles(where+": the host's home", home, a.home())
		} else if maps.Equal(home, a.home()) {
			a.T.Errorf("%s: no cache in the home changed, so the check of a step inside shows nothing", where)
		}
	}
	if !a.public {
		a.Inside(`env; grep -rsah -e ` + token[:8] + ` "$HOME"; true`).OK().Lacks(token)
	}
}

// checkPlan ends the test before a manager that has lost its mirror could turn to a public registry.
func (a account) checkPlan() {
	a.Asb("why", a.mirror.url).OK()
	if !a.builds {
		a.Host("asb exec --dry-run -- " + a.install).OK().Has("the command is an install")
	}
}
