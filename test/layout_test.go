// Package test holds the checks on the tree as a whole. Its directories hold the end-to-end tests.
package test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/internal/fspath"
)

// A pkg is what go list says of a package. Deps are its imports, and theirs.
type pkg struct {
	ImportPath, Dir           string
	Imports, Deps             []string
	GoFiles, CgoFiles, CFiles []string
}

// product returns asb's own packages for one system, by their paths without the module's name.
func product(t *testing.T, goos string) map[string]pkg {
	t.Helper()
	cmd := exec.Command("go", "list", "-e", "-tags", "seccomp,runc_nocriu",
		"-json=ImportPath,Dir,Imports,Deps,GoFiles,CgoFiles,CFiles", "asb/...")
	cmd.Env = append(os.Environ(), "GOOS="+goos)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string]pkg{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p pkg
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if name := strings.TrimPrefix(p.ImportPath, "asb/"); !fspath.WithinAny(name, []string{"test", "packaging"}) {
			packages[name] = p
		}
	}
	if len(packages["cmd/asb"].Deps) == 0 {
		t.Fatal("go list did not find the command")
	}
	return packages
}

// own returns the packages of asb's that p reaches, by any number of imports.
func (p pkg) own() (names []string) {
	for _, path := range p.Deps {
		if name, ok := strings.CutPrefix(path, "asb/"); ok {
			names = append(names, name)
		}
	}
	return names
}

func TestWhoMayImportWhat(t *testing.T) {
	only := map[string][]string{
		"github.com/opencontainers/runc": {"runtime", "seccomp"},
		"gvisor.dev/gvisor":              {"netns"},
		"github.com/spf13/cobra":         {"cmd/asb"},
		"asb/internal/sandbox":           {"cmd/asb", "internal/launch", "internal/sandbox"},
		"asb/internal/planner":           {"cmd/asb", "internal/launch"},
		"asb/internal/launch":            {"cmd/asb"},
		"asb/test":                       {},
	}
	// The doctor asks which limits work, and git's signing asks the user's agent for its keys.
	shared := []string{"asb/internal/sandbox/limits", "asb/internal/sandbox/sshagent"}
	for _, goos := range []string{"linux", "darwin"} {
		for name, p := range product(t, goos) {
			for target, importers := range only {
				imports := slices.ContainsFunc(p.Imports, func(path string) bool {
					return fspath.Within(path, target) && !slices.Contains(shared, path)
				})
				if imports && !fspath.WithinAny(name, importers) {
					t.Errorf("%s: %s imports %s, which only %v may", goos, name, target, importers)
				}
			}
		}
	}
}

// Data goes one way: flags, Settings, Plan, backend. No chain of imports leads back.
func TestDataGoesOneWay(t *testing.T) {
	backends := []string{"runtime", "darwin", "landlock", "seccomp", "netns"}
	deciders := []string{"internal/config", "internal/host", "internal/planner", "internal/agent", "internal/tool"}
	never := map[string][]string{
		"internal/config":  append([]string{"internal/host", "internal/planner"}, backends...),
		"internal/host":    append([]string{"internal/planner"}, backends...),
		"internal/planner": backends,
		"guardian":         slices.Concat(deciders, backends, []string{"internal/plan"}),
	}
	for _, backend := range backends {
		never[backend] = deciders
	}
	for _, goos := range []string{"linux", "darwin"} {
		for name, p := range product(t, goos) {
			for dir, banned := range never {
				for _, reached := range p.own() {
					if fspath.Within(name, dir) && fspath.WithinAny(reached, banned) {
						t.Errorf("%s: %s reaches %s, against the flow of data", goos, name, reached)
					}
				}
			}
		}
	}
}

// The Plan is a leaf: it reaches only the packages that define the types of its values.
func TestPlanIsALeaf(t *testing.T) {
	values := []string{"guardian/policy", "internal/rule", "internal/hint", "internal/text", "internal/fspath"}
	for _, reached := range product(t, "linux")["internal/plan"].own() {
		if !slices.Contains(values, reached) {
			t.Errorf("internal/plan reaches %s", reached)
		}
	}
}

// PID 1 is what confines every command, so it has to stay short enough to read.
func TestSupervisorIsSmall(t *testing.T) {
	const most = 4000
	packages, lines := product(t, "linux"), 0
	for _, name := range append(packages["runtime/supervisor"].own(), "runtime/supervisor") {
		p := packages[name]
		for _, file := range slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles) {
			data, err := os.ReadFile(filepath.Join(p.Dir, file))
			if err != nil {
				t.Fatal(err)
			}
			lines += bytes.Count(data, []byte("\n"))
		}
	}
	t.Logf("PID 1 and what it imports are %d lines of asb's own", lines)
	if lines == 0 || lines > most {
		t.Errorf("the limit is %d", most)
	}
}

// A type with more methods than this has several jobs. Those of an embedded type count where they are declared.
func TestNoTypeHasTooManyMethods(t *testing.T) {
	const most = 60
	for name, p := range product(t, "linux") {
		methods := map[string]int{}
		for _, file := range slices.Concat(p.GoFiles, p.CgoFiles) {
			parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, file), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for _, decl := range parsed.Decls {
				if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil {
					methods[strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")]++
				}
			}
		}
		for receiver, count := range methods {
			if count > most {
				t.Errorf("%s.%s has %d methods, and the limit is %d", name, receiver, count, most)
			}
		}
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	const most = 26
	if entries, err := os.ReadDir("../internal"); err != nil || len(entries) > most {
		t.Errorf("it has %d, and the limit is %d (%v)", len(entries), most, err)
	}
}
