// Package test holds the checks on the tree as a whole. Its directories hold the end-to-end tests.
package test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// imports returns what each package of the product imports, for one system.
func imports(t *testing.T, goos string) map[string][]string {
	t.Helper()
	cmd := exec.Command("go", "list", "-e", "-tags", "seccomp,runc_nocriu", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "asb/...")
	cmd.Env = append(os.Environ(), "GOOS="+goos)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	graph := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if name := strings.TrimPrefix(fields[0], "asb/"); !under(name, "test") && !under(name, "packaging") {
			graph[name] = fields[1:]
		}
	}
	if len(graph["cmd/asb"]) == 0 {
		t.Fatal("go list did not find the command")
	}
	return graph
}

func under(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

func underAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return under(path, dir) })
}

// Data goes one way: flags, Settings, Plan, backend.
func TestImportGraph(t *testing.T) {
	backends := []string{"runtime", "darwin", "landlock", "seccomp", "netns"}
	// Who alone may import a package.
	only := map[string][]string{
		"github.com/opencontainers/runc": {"runtime", "seccomp"},
		"gvisor.dev/gvisor":              {"netns"},
		"github.com/spf13/cobra":         {"cmd/asb"},
		"asb/internal/sandbox":           {"cmd/asb"},
		"asb/test":                       {},
	}
	// What a package may not import.
	never := map[string][]string{
		"internal/rule":   append([]string{"guardian", "internal/config", "internal/host", "internal/plan", "internal/store"}, backends...),
		"internal/config": append([]string{"guardian", "internal/host", "internal/plan"}, backends...),
		"internal/host":   append([]string{"internal/plan"}, backends...),
		"internal/plan":   backends,
		"guardian":        append([]string{"internal/config", "internal/host", "internal/plan"}, backends...),
	}
	for _, backend := range backends {
		never[backend] = []string{"internal/config", "internal/host"}
	}
	for _, goos := range []string{"linux", "darwin"} {
		for name, imported := range imports(t, goos) {
			for _, path := range imported {
				for target, importers := range only {
					if under(path, target) && !underAny(name, importers) {
						t.Errorf("%s: %s imports %s, which only %v may", goos, name, path, importers)
					}
				}
				for dir, banned := range never {
					if own, ok := strings.CutPrefix(path, "asb/"); ok && under(name, dir) && underAny(own, banned) {
						t.Errorf("%s: %s imports %s, against the flow of data", goos, name, path)
					}
				}
			}
		}
	}
}
